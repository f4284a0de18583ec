// Why a policy is not Ready.
import type { KindReference } from '../api/objects.ts';
import type { Resource } from '../api/resources.ts';
import { describeGrant, READ_VERBS } from '../model/grants.ts';
import type { WatchFault, WatchState } from '../platform/kube/watch/faults.ts';
import type { Recognition } from '../profiles/recognise.ts';

export type ProblemReason =
  | Exclude<WatchFault, 'Forbidden'>
  | Extract<Recognition, { found: false }>['reason']
  | 'InvalidPolicy'
  | 'Superseded'
  | 'Deleting'
  | 'TargetNotFound'
  | 'NoKinds'
  | 'MissingGrant'
  | 'TargetForbidden'
  | 'OutOfScope'
  | 'ExpressionFails'
  | 'Limited';

/** `Starting` passes by itself. */
export interface Problem {
  reason: ProblemReason;
  message: string;
}

export function watchProblem(resource: Resource, state: WatchState): Problem | undefined {
  if (state.live) return undefined;
  if (state.fault === 'Forbidden') return { reason: 'MissingGrant', message: describeGrant(resource, READ_VERBS) };
  if (state.fault === 'KindMissing') return missingKind(resource);
  if (state.fault === 'Starting') return { reason: 'Starting', message: `The watch of ${resource.kind} is starting.` };
  // The server's own words can change with each attempt, and can quote other tenants' objects.
  return {
    reason: state.fault,
    message: `Our watch of ${resource.kind} is down (${state.fault}). Nothing is judged until it is back; the operator's log has the error.`,
  };
}

export function missingKind({ apiVersion, kind }: KindReference): Problem {
  return {
    reason: 'KindMissing',
    message: `The API server does not serve ${kind} in ${apiVersion}. Install its CRD or correct the policy; it starts working by itself.`,
  };
}
