// What managedFields say about who wrote an object and when. Their times are the API server's, in whole seconds.
import { valueAt } from '../api/field-path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../api/objects.ts';

function writesStatus(entry: ManagedFieldsEntry): boolean {
  return entry.subresource === 'status' || valueAt(entry.fieldsV1, ['f:status']) !== undefined;
}

function latest(entries: ManagedFieldsEntry[]): number {
  return Math.max(-Infinity, ...entries.map(({ time }) => Date.parse(time ?? '')).filter(Number.isFinite));
}

/** When the object was created, its spec last written or its deletion asked for, in milliseconds since the epoch. */
export function changedAt({ metadata }: KubeObject): number {
  const specWriters = (metadata.managedFields ?? []).filter(
    (entry) => valueAt(entry.fieldsV1, ['f:spec']) !== undefined,
  );
  return latest([...specWriters, { time: metadata.creationTimestamp }, { time: metadata.deletionTimestamp }]);
}

/** When status was last written, by one of `managers` if any are given. -Infinity if never. */
export function statusWrittenAt({ metadata }: KubeObject, managers?: readonly string[]): number {
  const entries = (metadata.managedFields ?? []).filter(writesStatus);
  return latest(managers ? entries.filter(({ manager }) => managers.includes(manager ?? '')) : entries);
}
