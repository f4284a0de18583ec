// Setting a controller's pause marker, and taking it away only while it is still ours.
import { splitPath, valueAt } from '../api/field-path.ts';
import type { PauseMarker } from '../api/kind-schema.ts';
import { FIELD_MANAGER, GROUP, LAST_APPLIED } from '../api/names.ts';
import type { KubeObject } from '../api/objects.ts';
import { pointer, sameUid, type PatchOperation } from './json-patch.ts';
import { ownersOf } from './managed-fields.ts';
import { NO_DATE, parseTime, type WallTime } from './time.ts';

/** Written together with the marker, to say that it is ours. Whoever removes this takes the pause over. */
export const PAUSED_UNTIL = `${GROUP}/paused-until`;
const CLAIM_KEYS = ['metadata', 'annotations', PAUSED_UNTIL];
const LAST_APPLIED_KEYS = ['metadata', 'annotations', LAST_APPLIED];

/** One marker as we set it. */
export interface Marking {
  keys: string[];
  value: string | boolean;
  /** What stood there before, such as `false`. */
  original?: string | boolean;
  /** As an ISO time. */
  until: string;
}

export function markingFor(marker: PauseMarker, object: KubeObject, until: string): Marking {
  const { annotation = '', label, field, value = 'true' } = marker;
  const inMetadata = label === undefined ? ['metadata', 'annotations', annotation] : ['metadata', 'labels', label];
  const keys = field === undefined ? inMetadata : splitPath(field);
  return { keys, value: field === undefined ? value : true, original: valueAt(object, keys) as string, until };
}

/** Why this marker must not be set: afterwards we could not tell it from someone else's. */
export function objectionTo(marking: Marking, object: KubeObject, now: WallTime): string | undefined {
  if (object.metadata.deletionTimestamp) return 'the object is being deleted';
  if (isApplied(marking, object)) return "the object's own manifest sets the marker";
  const claimedUntil = parseTime(valueAt(object, CLAIM_KEYS)) ?? NO_DATE;
  return claimedUntil > now ? 'another policy has paused the object' : undefined;
}

/**
 * A looping object's resourceVersion is stale at once, so the patch tests just what it relies on. It fails if
 * someone sets the marker first.
 */
export function markPatch(object: KubeObject, { keys, value, original, until }: Marking): PatchOperation[] {
  const parents = new Set([keys, CLAIM_KEYS].flatMap((path) => missingParents(object, path)));
  return [
    sameUid(object.metadata),
    ...[...parents].flatMap((path): PatchOperation[] => [
      { op: 'test', path, value: null },
      { op: 'add', path, value: {} },
    ]),
    { op: 'test', path: pointer(keys), value: original ?? null },
    { op: 'add', path: pointer(keys), value },
    { op: 'add', path: pointer(CLAIM_KEYS), value: until },
  ];
}

/** Empty if nothing on the object is ours. A marker that someone else has since set, applied or taken over stays. */
export function unmarkPatch(object: KubeObject, marking: Marking): PatchOperation[] {
  const { keys, value, original, until } = marking;
  const claim = valueAt(object, CLAIM_KEYS);
  if (claim === undefined) return [];
  const owners = ownersOf(keys, object);
  const onlyOurs = owners.length > 0 ? owners.every((owner) => owner === FIELD_MANAGER) : claim === until;
  const patch: PatchOperation[] = claim === until ? [{ op: 'remove', path: pointer(CLAIM_KEYS) }] : [];
  if (onlyOurs && valueAt(object, keys) === value && !isApplied(marking, object)) {
    const path = pointer(keys);
    patch.push(
      { op: 'test', path: pointer(LAST_APPLIED_KEYS), value: valueAt(object, LAST_APPLIED_KEYS) ?? null },
      { op: 'test', path, value },
      original === undefined ? { op: 'remove', path } : { op: 'replace', path, value: original },
    );
  }
  return patch.length > 0 ? [sameUid(object.metadata), ...patch] : [];
}

/** A client-side apply of the value that is already there changes no field owner. It shows only in this annotation. */
function isApplied({ keys, value }: Marking, object: KubeObject): boolean {
  try {
    return valueAt(JSON.parse(String(valueAt(object, LAST_APPLIED_KEYS))), keys) === value;
  } catch {
    return false;
  }
}

function missingParents(object: KubeObject, keys: readonly string[]): string[] {
  const parents = keys.slice(1).map((_, index) => keys.slice(0, index + 1));
  return parents.filter((parent) => valueAt(object, parent) === undefined).map(pointer);
}
