// Why an action waits, and which gates stand before the replacing of a pod.
import { IncidentAction } from '../api/incident-schema.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { Monotonic, WallTime } from './time.ts';
import { withinWindows } from './windows.ts';

/** Why an action waits. Each kind of action has its own union of gates. */
export interface Hold<Gate extends string> {
  gate: Gate;
  message: string;
}

export type ReadOnlyGate = 'Observe' | 'GlobalPause';

export type WriteGate = ReadOnlyGate | 'OutOfScope' | 'TargetForbidden';

export type NudgeGate = WriteGate | 'MissingGrant' | 'Refused';

export type DisruptionGate =
  ReadOnlyGate | 'Window' | 'ClusterCap' | 'WorkInFlight' | 'NoReplacement' | 'DisruptionBudget' | 'TargetChanged';

/** A hold, and when to try again. `NEVER` for a gate that only an edit of the policy or the release opens. */
export interface TimedHold<Gate extends string = DisruptionGate> extends Hold<Gate> {
  retryAt: Monotonic;
}

export type RestoreGate = DisruptionGate | 'Successor' | 'Rollout';

/** Why a duty cannot undo its work yet, or nothing once it has. The policy keeps its finalizer until then. */
export type ReleaseResult = TimedHold<RestoreGate> | void;

/** As an incident records it. */
export function describeHold({ gate, message }: Hold<string>): string {
  return `${gate}: ${message}`;
}

/** The inverse of `describeHold`. */
export function wasHeldBy({ action, message }: IncidentAction, gate: DisruptionGate): boolean {
  return action === 'Hold' && message.startsWith(describeHold({ gate, message: '' }));
}

export const BLIND_HOLD: Hold<'WatchesBlind'> = {
  gate: 'WatchesBlind',
  message: 'Our own watches are not live, so nothing is known.',
};

export const ROLLOUT_HOLD: Hold<'Rollout'> = { gate: 'Rollout', message: 'A rollout of the target is under way.' };

export function readOnlyHold({ mode }: Pick<PolicySpec, 'mode'>, paused: boolean): Hold<ReadOnlyGate> | undefined {
  if (mode === 'Observe') return { gate: 'Observe', message: 'The policy is in mode Observe.' };
  return paused ? { gate: 'GlobalPause', message: 'The Helm value paused is true.' } : undefined;
}

export function windowHold({ restart }: Pick<PolicySpec, 'restart'>, wall: WallTime): Hold<'Window'> | undefined {
  return withinWindows(restart?.windows, wall)
    ? undefined
    : { gate: 'Window', message: 'It is outside restart.windows.' };
}
