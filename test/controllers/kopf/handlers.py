"""An ordinary kopf operator, which sets no watch timeout."""

import kopf

WIDGETS = ("kopf.lab.example", "v1", "widgets")
NOT_IGNORED = {"ignored": kopf.ABSENT}


@kopf.on.startup()
def stay_in_namespace(settings: kopf.OperatorSettings, **_: object) -> None:
    # Watching CRDs and namespaces would need cluster-wide rights.
    settings.scanning.disabled = True


@kopf.on.create(*WIDGETS, labels=NOT_IGNORED)
@kopf.on.update(*WIDGETS, labels=NOT_IGNORED)
def resize(spec: kopf.Spec, patch: kopf.Patch, **_: object) -> None:
    patch.status["size"] = spec.get("size")
