// Tells which of our edits are still ours. The workload's owner may since have put the same value into its manifest.
import { LAST_APPLIED } from '../../../api/names.ts';
import type { ManagedFieldsEntry, PodTemplate, Workload } from '../../../api/objects.ts';
import { manages } from '../../../model/managed-fields.ts';
import type { Edit, TuningRecord } from '../../../podspec/record.ts';
import { stillHolds } from '../../../podspec/restore.ts';
import { containerPath, keyOf, TEMPLATE, UNAPPLIED_MARK } from './field-owners.ts';

const HELM_RELEASE = 'meta.helm.sh/release-name';

export const UNTRACEABLE =
  "Helm's client-side upgrades leave no trace, so the chart may have taken these values over. The next helm upgrade " +
  'resets those that the chart sets otherwise. Remove by hand any that it does not set at all.';

export function withoutAdopted(record: TuningRecord, workload: Workload): TuningRecord {
  const { template } = workload.spec;
  const applied = appliers(workload)
    .filter((entry) => record.marked && !manages(entry, UNAPPLIED_MARK))
    .map((entry) => managedPart(template, entry));
  const isAdopted = (edit: Edit): boolean =>
    stillHolds(template, edit) && (applied.some((part) => stillHolds(part, edit)) || wasLastApplied(workload, edit));
  return { ...record, edits: record.edits.filter((edit) => !isAdopted(edit)) };
}

/** Whether the owner could adopt a value without our seeing it. Its manifest is then only in a Secret. */
export function adoptsUnseen(workload: Workload): boolean {
  return workload.metadata.annotations?.[HELM_RELEASE] !== undefined && appliers(workload).length === 0;
}

/** The managers that write the containers by server-side apply. */
function appliers({ metadata }: Workload): ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).filter(
    (entry) => entry.operation === 'Apply' && manages(entry, [...TEMPLATE, 'f:spec', 'f:containers']),
  );
}

/** Of the fields that tuning edits, those that were in this manager's last apply. */
function managedPart({ metadata, spec }: PodTemplate, entry: ManagedFieldsEntry): PodTemplate {
  const containers = spec.containers.map((container) => {
    const has = (...path: string[]): boolean => manages(entry, containerPath(container.name, ...path));
    return {
      ...container,
      command: has('f:command') ? container.command : undefined,
      args: has('f:args') ? container.args : undefined,
      env: container.env?.filter(({ name }) => has('f:env', keyOf(name), 'f:value')),
    };
  });
  const volumes = spec.volumes?.filter(({ name }) => manages(entry, [...TEMPLATE, 'f:spec', 'f:volumes', keyOf(name)]));
  return { metadata, spec: { containers, volumes } };
}

function wasLastApplied({ metadata }: Workload, edit: Edit): boolean {
  const manifest = metadata.annotations?.[LAST_APPLIED];
  try {
    return manifest !== undefined && stillHolds((JSON.parse(manifest) as Workload).spec.template, edit);
  } catch {
    // Anybody can write anything there.
    return false;
  }
}
