"""Sets kopf's timeouts from WATCHPOLICY_* variables. Added by WatchPolicy.

Runs as one more file of `kopf run`, or as sitecustomize.
"""
import importlib.machinery
import importlib.util
import os
import sys


def pin(section, name, value):
    # A property, so that no startup handler can undo it, whenever that runs.
    setattr(type(section), name, property(lambda self: value, lambda self, _: None))


def configure(kopf):
    settings = kopf.OperatorSettings()
    # Whole seconds: the API server refuses timeoutSeconds=210.0.
    watch = int(os.environ.get("WATCHPOLICY_WATCH_TIMEOUT", 0))
    listing = int(os.environ.get("WATCHPOLICY_LIST_TIMEOUT", 0))
    if watch:
        pin(settings.watching, "server_timeout", watch)
        # Only the client can end a connection that is already dead.
        pin(settings.watching, "client_timeout", watch + min(10, 1 + watch // 10))
    if listing:
        pin(settings.networking, "request_timeout", listing)


class AfterKopfImport:
    """Leaves the container's other Python programs, such as probes, as they are."""

    def find_spec(self, name, path=None, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "kopf" else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_configure(module):
                execute(module)
                configure(module)

            spec.loader.exec_module = execute_and_configure
        return spec


def run_shadowed_sitecustomize():
    others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, AfterKopfImport())
    run_shadowed_sitecustomize()
else:
    configure(importlib.import_module("kopf"))
