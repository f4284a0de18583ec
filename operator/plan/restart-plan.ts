// Decides whether to restart, from what is known without a request. Unknown never leads to action.
import type { PolicySpec } from '../api/policy-schema.ts';
import type { Hold, Target, TargetPod } from '../controller/contract.ts';
import { callsForRestart, type Finding } from '../detect/finding.ts';
import { historyHold, pendingRestart, type RestartHistory } from './restart-history.ts';
import { withinWindows } from './windows.ts';

export interface RestartFacts {
  spec: PolicySpec;
  target: Pick<Target, 'pods' | 'lease' | 'rollingOut' | 'container'>;
  findings: Finding[];
  history: RestartHistory;
  watchesLive: boolean;
  massStall: Hold | undefined;
  /** Milliseconds since the epoch, on a clock that never jumps. */
  wall: number;
  /** The time of day, for windows. */
  localWall: number;
}

export type RestartPlan =
  | { step: 'None' }
  | { step: 'Hold'; hold: Hold; until?: number }
  | { step: 'Evict'; pod: TargetPod; findings: Finding[] };

export const BLIND_HOLD: Hold = { gate: 'WatchesBlind', message: 'Our own watches are not live, so nothing is known.' };
export const ROLLOUT_HOLD: Hold = { gate: 'Rollout', message: 'A rollout of the target is under way.' };
export const WINDOW_HOLD: Hold = { gate: 'Window', message: 'It is outside restart.windows.' };

/** The pod that does the work: the lease holder, or the only one. */
export function actingPod({ pods, lease }: Pick<Target, 'pods' | 'lease'>): TargetPod | undefined {
  const running = pods.filter(({ terminating }) => !terminating);
  if (lease?.holder !== undefined) return running.find(({ name }) => name === lease.holder);
  return running.length === 1 ? running[0] : undefined;
}

function podAtFault(target: RestartFacts['target'], findings: Finding[]): TargetPod | undefined {
  const { pods, lease } = target;
  if (findings.some((finding) => finding.class === 'Leaderless')) {
    const ready = pods.filter((pod) => pod.ready && !pod.terminating);
    return ready.find(({ name }) => name === lease?.lastHolder) ?? ready[0];
  }
  // The Lease has passed from our pods to somebody else, or to nobody yet.
  if (lease?.lastHolder !== undefined && lease.holder === undefined) return undefined;
  return actingPod(target);
}

export function planRestart({
  spec,
  target,
  findings,
  history,
  watchesLive,
  massStall,
  wall,
  localWall,
}: RestartFacts): RestartPlan {
  const stalls = findings.filter(callsForRestart);
  if (stalls.length === 0 || findings.some(({ explainsStall }) => explainsStall)) return { step: 'None' };
  const held = (hold: Hold, until?: number): RestartPlan => ({ step: 'Hold', hold, until });
  if (!watchesLive) return held(BLIND_HOLD);
  if (pendingRestart(history))
    return held({ gate: 'Verifying', message: 'The last restart has not yet had its time to help.' });
  const past = historyHold(history, spec, target.container.image ?? '', wall);
  if (past) return held({ gate: past.gate, message: past.message }, past.until);
  if (target.rollingOut) return held(ROLLOUT_HOLD);
  if (!withinWindows(spec.restart?.windows, localWall)) return held(WINDOW_HOLD);
  if (massStall) return held(massStall);
  const pod = podAtFault(target, stalls);
  if (pod?.runningSince === undefined) {
    return held({
      gate: 'UnknownPod',
      message:
        'No one running pod is known to be at fault. If the pods elect a leader, name the Lease in target.lease.',
    });
  }
  return { step: 'Evict', pod, findings: stalls };
}
