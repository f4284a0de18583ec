import type { ObjectMeta } from '../../../api/objects.ts';
import { managersOf } from '../../../model/managed-fields.ts';
import MARKS from './owner-marks.json' with { type: 'json' };

/** What keeps this workload as it wants it, and so would revert a patch. */
export function enforcingOwner(metadata: ObjectMeta): string | undefined {
  const { labels, annotations, ownerReferences } = metadata;
  const marks = { ...labels, ...annotations };
  const writers = new Set(managersOf(metadata));
  const tool = MARKS.find(
    ({ keys, managers }) => keys.some((key) => key in marks) || managers.some((manager) => writers.has(manager)),
  );
  const owner = ownerReferences?.find(({ controller }) => controller);
  return tool?.name ?? (owner && `${owner.kind} ${owner.name}`);
}
