import { millis } from './duration.ts';
import type { IncidentSpec, IncidentStatus } from './incident-schema.ts';
import type { KubeObject, ObjectMeta, WorkloadKind } from './objects.ts';
import { compareText } from './order.ts';
import type { PolicySpec } from './policy-schema.ts';
import type { PolicyStatus } from './status-schema.ts';

export interface WatchPolicy extends KubeObject {
  metadata: ObjectMeta & { namespace: string };
  spec: PolicySpec;
  status?: PolicyStatus;
}

export interface WatchIncident extends KubeObject {
  spec: IncidentSpec;
  status?: IncidentStatus;
}

export interface TargetKey {
  namespace: string;
  kind: WorkloadKind;
  name: string;
}

export function targetOf({ metadata, spec }: WatchPolicy): TargetKey {
  return { namespace: metadata.namespace, kind: spec.target.kind ?? 'Deployment', name: spec.target.name };
}

export const DEFAULT_GRACE_MS = 2 * 60_000;

/** The start-up grace of the whole process: the longest `timeouts.list`. */
export function startupGraceMs({ kinds = [] }: PolicySpec): number {
  const given = kinds.flatMap(({ timeouts }) => millis(timeouts?.list) ?? []);
  return given.length > 0 ? Math.max(...given) : DEFAULT_GRACE_MS;
}

export function targetId({ namespace, kind, name }: TargetKey): string {
  return `${namespace}/${kind}/${name}`;
}

/** Of several policies for one target, the first in this order is in force. */
export function byAge(a: Pick<ObjectMeta, 'name' | 'creationTimestamp'>, b: typeof a): number {
  return compareText(a.creationTimestamp ?? '', b.creationTimestamp ?? '') || compareText(a.name, b.name);
}
