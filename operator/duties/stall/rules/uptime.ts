// Since when the controller has been able to work, and when its start-up grace ends.
import { DEFAULT_GRACE_MS } from '../../../api/policy.ts';
import { containerStatus } from '../../../model/crashes.ts';
import { startOnServerClock } from '../../../model/node-clock.ts';
import { actingPod, type Target, type TargetPod } from '../../../model/target.ts';
import { latest, LONG_AGO, NO_DATE, plus, type Monotonic, type WallTime } from '../../../model/time.ts';
import type { Answers } from './answers.ts';
import type { StallMemory } from './facts.ts';

/** A quick controller answers before the kubelet has reported that it runs. */
const KUBELET_LAG_MS = 5000;
/** After an outage, a healthy client can back off for this long before it watches again. */
export const RECONNECT_MS = 60_000;

type Process = Pick<Target, 'pods' | 'lease' | 'container'>;

/** When a pod can first have the Lease. A named Lease that none was seen holding may be theirs under another name. */
function leadsFrom({ lease }: Process, acting: TargetPod | undefined, started: Monotonic): Monotonic {
  if (!lease) return started;
  if (acting && acting.name === lease.holder) return lease.heldSince;
  const mayBeTheirs = lease.inUse && lease.lastHolder === undefined;
  // A contender trusts no time stamp either: it waits a whole duration from when it first saw the record.
  const firstSeen = mayBeTheirs ? started : latest(started, lease.changedAt);
  return latest(lease.heldSince, plus(firstSeen, lease.durationMs));
}

/** From when the controller is up and leading: ahead of now during a handover, undefined with no running pod. */
export function upSince(target: Process): Monotonic | undefined {
  const acting = actingPod(target);
  const starts = (acting ? [acting] : target.pods).flatMap((pod) => (pod.terminating ? [] : (pod.runningSince ?? [])));
  if (starts.length === 0) return undefined;
  const started = latest(LONG_AGO, ...starts);
  return latest(started, leadsFrom(target, acting, started));
}

/** When the newest process that may be doing the work started. */
export function processStartedAt(target: Process): WallTime {
  const acting = actingPod(target);
  const starts = (acting ? [acting] : target.pods).flatMap(
    (pod) => startOnServerClock(pod, target.container.name) ?? [],
  );
  return latest(NO_DATE, ...(starts as WallTime[]));
}

/** Differs for each run of the container that does the work. */
export function processOf(target: Process): string | undefined {
  const acting = actingPod(target);
  return acting?.runningSince === undefined ? undefined : `${acting.pod.metadata.uid}/${acting.runningSince}`;
}

/** During a rollout an answer may come from the pod that is being replaced, once a successor is up. */
export function followRollout(
  before: StallMemory['rollout'],
  under: boolean,
  up: Monotonic,
  now: Monotonic,
): StallMemory['rollout'] {
  if (!under && !before.under) return { ...before, upBefore: up };
  return { ...before, under, overlapEndedAt: up === before.upBefore ? before.overlapEndedAt : now };
}

/** Whether the process that came up at `up` has itself answered. Just before a handover or a crash, its predecessor did. */
export function hasAnswered(
  target: Process,
  { lastAt, lastBeatAt, listedAt }: Pick<Answers, 'lastAt' | 'lastBeatAt' | 'listedAt'>,
  up: Monotonic,
  overlapEndedAt: Monotonic,
): boolean {
  const pod = target.lease ? undefined : actingPod(target);
  const isFirstRun = pod && containerStatus(pod.pod, target.container.name)?.restartCount === 0;
  if (latest(lastAt, lastBeatAt) > Math.max(isFirstRun ? up - KUBELET_LAG_MS : up, overlapEndedAt)) return true;
  const startedAt = pod && startOnServerClock(pod, target.container.name);
  if (target.pods.length !== 1 || startedAt === undefined) return false;
  // Both are whole seconds, and a quick controller answers in the one in which it starts.
  return isFirstRun ? listedAt >= startedAt : listedAt > startedAt;
}

/** The default grace is a guess, and ends once the process is seen at work: its cache is evidently full. */
export function graceEnd(graceMs: number | undefined, up: Monotonic, atWork: boolean): Monotonic {
  return plus(up, graceMs ?? (atWork ? 0 : DEFAULT_GRACE_MS));
}
