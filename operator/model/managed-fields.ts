// What managedFields say about who wrote an object and when. Their times are the API server's, in whole seconds.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, valueAt, type Keys } from '../api/field-path.ts';
import type { KubeObject, ManagedFieldsEntry, ObjectMeta } from '../api/objects.ts';
import { NO_DATE, parseTime, type WallTime } from './time.ts';

export const LAST_HANDLED_SUFFIX = '/last-handled-configuration';

/** Whether the entry lists this path, spelled as in fieldsV1: `['f:spec', 'f:containers', 'k:{"name":"a"}']`. */
export function manages({ fieldsV1 }: ManagedFieldsEntry, path: readonly string[]): boolean {
  return valueAt(fieldsV1, path) !== undefined;
}

/** When the object was created, its spec last written or its deletion asked for. */
export function changedAt({ metadata }: KubeObject): WallTime {
  const { creationTimestamp, deletionTimestamp } = metadata;
  return latestOf([...specWriters(metadata), { time: creationTimestamp }, { time: deletionTimestamp }]);
}

/** The field manager that last wrote the spec. A write that only removes fields leaves no trace. */
export function changedBy({ metadata }: KubeObject): string | undefined {
  return newest(specWriters(metadata))?.manager;
}

/** When status or the last-handled state was last written, by one of `managers` if any are given. NO_DATE if never. */
export function statusWrittenAt({ metadata }: KubeObject, managers?: readonly string[]): WallTime {
  const entries = (metadata.managedFields ?? []).filter(writesStatus);
  return latestOf(managers ? entries.filter(({ manager }) => managers.includes(manager ?? '')) : entries);
}

/** When the object was last written, by anyone or by one manager. It runs for every event, so it parses one time. */
export function lastWriteStamp(
  { managedFields = [] }: ObjectMeta,
  manager?: string,
  subresource?: string,
): WallTime | undefined {
  let last = '';
  for (const entry of managedFields) {
    if (manager !== undefined && entry.manager !== manager) continue;
    if (subresource !== undefined && entry.subresource !== subresource) continue;
    if (entry.time && entry.time > last) last = entry.time;
  }
  return parseTime(last);
}

/** Each field manager that has written to the object, once. */
export function managersOf({ managedFields = [] }: ObjectMeta): string[] {
  return [...new Set(managedFields.flatMap(({ manager }) => manager ?? []))];
}

/** The field managers that own this field. */
export function ownersOf(keys: Keys, object: KubeObject): string[] {
  return owningEntries(keys, object).map((entry) => entry.manager ?? '');
}

/** The field manager that changed this field between two versions. Undefined for one that only removed fields. */
export function writerOf(keys: Keys, before: KubeObject, after: KubeObject): string | undefined {
  const earlier = before.metadata.managedFields ?? [];
  // Whoever changes a field takes it over.
  const owners = owningEntries(keys, after);
  const moved = owners.filter((entry) => !earlier.some((other) => isDeepStrictEqual(other, entry)));
  if (owners.length > 0) return newest(moved.length > 0 ? moved : owners)?.manager;
  // A removed field has no owner, and its old owner's entry shrinks whoever removed it. Only a new time names a writer.
  const isAsOld = (entry: ManagedFieldsEntry): boolean =>
    earlier.some((other) => other.manager === entry.manager && other.time === entry.time);
  return newest((after.metadata.managedFields ?? []).filter((entry) => !isAsOld(entry)))?.manager;
}

export function withoutManagedFields<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

function specWriters({ managedFields = [] }: ObjectMeta): ManagedFieldsEntry[] {
  return managedFields.filter((entry) => manages(entry, ['f:spec']));
}

function writesStatus(entry: ManagedFieldsEntry): boolean {
  if (entry.subresource === 'status' || manages(entry, ['f:status'])) return true;
  const annotations = valueAt(entry.fieldsV1, ['f:metadata', 'f:annotations']) ?? {};
  return Object.keys(annotations).some((key) => key.endsWith(LAST_HANDLED_SUFFIX));
}

function latestOf(entries: ManagedFieldsEntry[]): WallTime {
  return parseTime(newest(entries)?.time) ?? NO_DATE;
}

function newest(entries: ManagedFieldsEntry[]): ManagedFieldsEntry | undefined {
  // The server's time stamps are all in UTC, so they sort as text.
  let found = entries[0];
  for (const entry of entries) if ((entry.time ?? '') > (found?.time ?? '')) found = entry;
  return found;
}

function owningEntries(keys: Keys, object: KubeObject): ManagedFieldsEntry[] {
  return (object.metadata.managedFields ?? []).filter((entry) => owns(entry.fieldsV1, keys, object));
}

function owns(fields: unknown, keys: Keys, value: unknown): boolean {
  if (!isRecord(fields) || value === undefined) return false;
  const [key, ...rest] = keys;
  if (key === undefined) return true;
  if (typeof key === 'string') {
    return isRecord(value) && ownsBelow(fields[`f:${key}`], rest, value[key]);
  }
  const item: unknown = Array.isArray(value) ? value[key] : undefined;
  return Object.entries(fields).some(([name, inner]) => namesItem(name, item) && ownsBelow(inner, rest, item));
}

/** An empty set stands for an atomic value, which is owned with all that it holds. */
function ownsBelow(fields: unknown, keys: Keys, value: unknown): boolean {
  return (isRecord(fields) && Object.keys(fields).length === 0) || owns(fields, keys, value);
}

/** `k:{"type":"Ready"}` names a list item by its keys, and `v:"x"` by its value. */
function namesItem(name: string, item: unknown): boolean {
  if (name.startsWith('v:')) return isDeepStrictEqual(JSON.parse(name.slice(2)), item);
  if (!name.startsWith('k:') || !isRecord(item)) return false;
  return Object.entries(JSON.parse(name.slice(2)) as object).every(([key, value]) => item[key] === value);
}
