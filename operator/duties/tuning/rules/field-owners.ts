// A patch makes us the manager of all that it changes, and args is one atomic list. The owner's next server-side apply
// would fail on that conflict, so we give each field back and manage nothing.
import { valueAt } from '../../../api/field-path.ts';
import { FIELD_MANAGER, GROUP } from '../../../api/names.ts';
import type { ManagedFieldsEntry } from '../../../api/objects.ts';
import { manages } from '../../../model/managed-fields.ts';
import { RECORD_ANNOTATION, type Edit, type FieldOwner, type TuningRecord } from '../../../podspec/record.ts';

type Fields = Record<string, unknown>;

export const TEMPLATE = ['f:spec', 'f:template'];
const RECORD_PATH = ['f:metadata', 'f:annotations', `f:${RECORD_ANNOTATION}`];
/**
 * A label that exists only in the owner's entry. A server-side apply replaces that entry, so the mark's absence shows
 * that the owner has applied since our patch, even if the apply changed nothing else.
 */
export const UNAPPLIED_MARK = [...TEMPLATE, 'f:metadata', 'f:labels', `f:${GROUP}/unapplied`];

/** Who manages the fields that these edits touch. */
export function fieldOwners(entries: ManagedFieldsEntry[], edits: Edit[]): FieldOwner[] {
  const paths = new Map(edits.flatMap(pathsOf).map((path) => [path.join(), path]));
  return entries
    .filter(({ manager }) => manager !== FIELD_MANAGER)
    .flatMap((entry) => {
      const { manager = '', operation = '' } = entry;
      return [...paths.values()].filter((path) => manages(entry, path)).map((path) => ({ manager, operation, path }));
    });
}

/** The entries without ours, or undefined if there is nothing to give back. */
export function handedBack(
  entries: ManagedFieldsEntry[],
  { owners = [], edits }: TuningRecord,
): ManagedFieldsEntry[] | undefined {
  const isOurPatch = (entry: ManagedFieldsEntry): boolean =>
    entry.manager === FIELD_MANAGER && manages(entry, RECORD_PATH);
  const others = structuredClone(entries.filter((entry) => !isOurPatch(entry)));
  // The API server reads an empty list as "no change".
  if (others.length === entries.length || others.length === 0) return undefined;
  for (const { fieldsV1 } of others) {
    const labels = valueAt(fieldsV1, UNAPPLIED_MARK.slice(0, -1)) as Fields | undefined;
    delete labels?.[UNAPPLIED_MARK.at(-1) ?? ''];
  }
  for (const { manager, operation, path } of owners) {
    const entry = others.find(
      (other) => other.manager === manager && other.operation === operation && !other.subresource,
    );
    addPath(entry?.fieldsV1, path);
    if (operation === 'Apply' && edits.length > 0) addPath(entry?.fieldsV1, UNAPPLIED_MARK);
  }
  return others;
}

function addPath(root: Fields | undefined, path: string[]): void {
  let fields = root;
  for (const key of path) fields &&= (fields[key] = Object.hasOwn(fields, key) ? fields[key] : {}) as Fields;
}

/** The fields that hold what an edit wrote. A flag is in one of the two. */
function pathsOf({ container, change }: Edit): string[][] {
  if (change.type === 'env') return [containerPath(container, 'f:env', keyOf(change.name), 'f:value')];
  return change.type === 'module' ? [] : ['f:command', 'f:args'].map((field) => containerPath(container, field));
}

export function containerPath(container: string, ...rest: string[]): string[] {
  return [...TEMPLATE, 'f:spec', 'f:containers', keyOf(container), ...rest];
}

export function keyOf(name: string): string {
  return `k:${JSON.stringify({ name })}`;
}
