import { EVERY_ITEM, splitPath } from '../../../api/field-path.ts';
import { sameKind, type KindReference, type KubeObject } from '../../../api/objects.ts';
import type { Profile } from '../../../api/profile-schema.ts';
import { inRange } from '../../../podspec/knobs.ts';

const MAX_FIELDS = 20;
/** The API server's warning, as client libraries log it: plain, or quoted once or twice inside JSON. */
const UNKNOWN_FIELD = /unknown field \\{0,3}"(status(?:\.[\w-]{1,63}|\[\d{1,6}\]){1,16})\\{0,3}"/g;

export interface Schema {
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
}

export interface Crd extends KubeObject {
  spec: { preserveUnknownFields?: boolean; versions: { name: string; schema?: { openAPIV3Schema?: Schema } }[] };
}

export interface StaleCrd {
  crd: string;
  prunedFields: string[];
  /** What to apply, where the profile knows. */
  apply: string | undefined;
}

export interface CrdClues {
  profile: Pick<Profile, 'crdNeeds'>;
  /** The controller's version. While it is unknown, the profile's needs do not count. */
  version: string | undefined;
  /** From `unknownFieldsIn`. */
  warnedFields?: readonly string[];
}

/** The fields that the controller writes and that this CRD prunes, if there are any. */
export function findStaleCrd(crd: Crd, kind: KindReference, clues: CrdClues): StaleCrd | undefined {
  const { profile, version, warnedFields = [] } = clues;
  const isPruned = (field: string): boolean => prunes(crd, kind, field);
  const unmet = (profile.crdNeeds ?? []).filter(
    (need) => sameKind(need, kind) && inRange(version, need.versions) && need.fields.some(isPruned),
  );
  const fields = new Set([...unmet.flatMap((need) => need.fields), ...warnedFields].filter(isPruned));
  if (fields.size === 0) return undefined;
  return { crd: crd.metadata.name, prunedFields: [...fields].slice(0, MAX_FIELDS), apply: unmet[0]?.apply };
}

/** The status paths that a log reports as unknown to the API server. Nothing else of the log is kept. */
export function unknownFieldsIn(log: string): string[] {
  const fields = log.matchAll(UNKNOWN_FIELD).map((match) => (match[1] ?? '').replaceAll(/\[\d+\]/g, '[*]'));
  return [...new Set(fields)].slice(-MAX_FIELDS);
}

export function describeStaleCrd({ crd, prunedFields, apply }: StaleCrd): string {
  const remedy = apply ?? "kubectl apply --server-side --force-conflicts -f <the CRD of the controller's own release>";
  return (
    `The CRD ${crd} is older than the controller: it prunes ${prunedFields.join(', ')}, so the controller ` +
    `writes again each time that it finds the field missing. Helm does not upgrade crds/. Apply the new CRD: ${remedy}`
  );
}

export function prunes(crd: Crd, { apiVersion }: KindReference, field: string): boolean {
  const served = crd.spec.versions.find(({ name }) => name === apiVersion.split('/').at(-1));
  const schema = served?.schema?.openAPIV3Schema;
  return schema !== undefined && !crd.spec.preserveUnknownFields && !keeps(schema, splitPath(field));
}

function keeps(schema: Schema, [key, ...rest]: string[]): boolean {
  if (key === undefined) return true;
  const inner = schemaAt(schema, key);
  if (inner) return keeps(inner, rest);
  if (schema['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(key)) return true;
  return schema['x-kubernetes-preserve-unknown-fields'] === true;
}

function schemaAt({ items, properties = {}, additionalProperties }: Schema, key: string): Schema | undefined {
  if (key === EVERY_ITEM) return items;
  if (Object.hasOwn(properties, key)) return properties[key];
  return additionalProperties === true ? {} : additionalProperties || undefined;
}
