// Chooses the next pod to replace, of those that no rollout will.
import { startupGraceMs } from '../../../api/policy.ts';
import { earliest, NEVER, plus, type Monotonic, type WallTime } from '../../../model/time.ts';
import {
  HASH_LABEL,
  isRollingOut,
  isSetAside,
  isUnobserved,
  podsWanted,
  rollsOnChange,
  SET_ASIDE_LABEL,
  startsNewPodFirst,
} from '../../../model/workloads.ts';
import { isAmong } from '../../../podspec/requests.ts';
import { leftToOwner, rollingOut, type Pending } from './pending.ts';
import type { Plan, TuningFacts } from './plan.ts';
import { isCurrent, runsFor, type PodView } from './pods.ts';
import { failuresOf, revisionOf, type Replacing } from './state.ts';
import { hasStarted } from './trial.ts';

/** The waits before a second and a third try. There is no fourth. */
const BACKOFF_MS = [60_000, 600_000];
/** A pod without a probe is Ready at once, also if it is about to reject a flag. */
const SHORTEST_TRIAL_MS = 5000;

export interface PodFacts extends TuningFacts {
  method: Plan['method'];
  pods: PodView[];
  leaseHolder: string | undefined;
  readOnly: boolean;
  now: Monotonic;
  wall: WallTime;
}

/** `SetAside`: start a second pod first. `Unblock`: evict the old Lease holder that a rollout waits for. `Delete`: tuning broke it. */
export type PodAction = { step: 'SetAside' | 'Evict' | 'Unblock' | 'Delete'; pod: PodView };

export type PodDecision = PodAction | { step: 'Wait'; pending: Pending } | { step: 'None' };

export function decidePods(facts: PodFacts): PodDecision {
  const lagging = facts.pods.filter(({ lags, terminating }) => lags && !terminating);
  const broken = lagging.find((pod) => isBrokenByUs(facts, pod));
  if (lagging.length === 0) return isSettled(facts) ? { step: 'None' } : waiting(facts);
  const reserved = broken ? undefined : leftToOwner(facts.workload);
  if (reserved) return { step: 'Wait', pending: reserved };
  const next: PodDecision = broken ? { step: 'Delete', pod: broken } : nextToReplace(facts, lagging);
  const pending = 'pod' in next ? backoff(facts, next.pod) : undefined;
  return pending ? { step: 'Wait', pending } : next;
}

/** A pod that was set aside, once the second pod can no longer lead to its replacement. */
export function podToTakeBack({ pods, method, readOnly, workload }: PodFacts): PodView | undefined {
  const live = pods.filter(({ terminating }) => !terminating);
  const aside = live.find(({ pod }) => isSetAside(pod));
  if (!aside) return undefined;
  const isAstray = ({ pod, lags, surplus }: PodView): boolean =>
    pod.metadata.labels?.[HASH_LABEL] !== aside.pod.metadata.labels?.[SET_ASIDE_LABEL] ||
    (lags && surplus.length === 0);
  const goesOn =
    aside.lags && method === 'Admission' && !readOnly && podsWanted(workload) === 1 && rollsOnChange(workload);
  return goesOn && !live.some((other) => other !== aside && isAstray(other)) ? undefined : aside;
}

/** What to remember before this action, so that one which changes nothing is not repeated for ever. */
export function replacingAfter(facts: PodFacts, { step, pod }: PodAction): Replacing {
  const revision = revisionOf(facts.policy);
  const tries = failedTries(facts, pod);
  const last = facts.state.trial?.replacing;
  const newest = facts.pods.map(createdAt).sort().at(-1) ?? '';
  const replacing =
    tries === 0 && last?.revision === revision ? last : { revision, newest, tries: tries + 1, at: facts.wall };
  return step === 'SetAside' ? { ...replacing, setAside: pod.pod.metadata.uid } : replacing;
}

function waiting({ workload }: PodFacts, deadline?: Monotonic): PodDecision {
  return { step: 'Wait', pending: rollingOut(workload, deadline) };
}

/** Once a pod has started with the settings, its later troubles are not a matter of tuning. */
function isSettled({ state: { trial }, workload, pods }: PodFacts): boolean {
  if (pods.some(({ lags }) => lags)) return false;
  if (!trial?.requests.length || trial.startedAt !== undefined) return true;
  return podsWanted(workload) === 0 || (trial.before === 'Crashing' && pods.length > 0);
}

function isBrokenByUs({ state, policy, image, workload, readOnly }: PodFacts, pod: PodView): boolean {
  // A Deployment scales the bad ReplicaSet down by itself, and until then would only make the same pod again.
  if (pod.ready || (workload.kind === 'Deployment' && !pod.tunedAtAdmission)) return false;
  if (isUnobserved(workload)) return false;
  const failures = failuresOf(state, policy, image);
  return pod.surplus.some((request) => isAmong(request, failures) || (pod.crashes > 1 && !readOnly));
}

function nextToReplace(facts: PodFacts, lagging: PodView[]): PodDecision {
  const { pods, workload, now } = facts;
  const members = pods.filter(({ pod }) => !isSetAside(pod));
  if (pods.some(({ terminating }) => terminating) || members.length < podsWanted(workload)) return waiting(facts);
  const holder = pods.find(({ name }) => name === facts.leaseHolder);
  const waits = pods
    .filter(isCurrent)
    .map((pod) => msUntilTried(facts, pod, holder))
    .filter((ms) => ms > 0);
  if (waits.length > 0) return waiting(facts, earliest(NEVER, ...waits.map((ms) => plus(now, ms))));

  const ours = lagging.filter((pod) => facts.method === 'Admission' || pod.tunedAtAdmission);
  const pod =
    ours.find(({ ready }) => !ready) ?? ours.find((other) => other !== holder && members.includes(other)) ?? ours[0];
  if (!pod) {
    const isDeadlocked = holder?.lags && pods.some(isCurrent) && !hasStarted(pods);
    return isDeadlocked ? { step: 'Unblock', pod: holder } : waiting(facts);
  }
  // During the owner's rollout these pods go anyway, and one of an old ReplicaSet would come back as it was.
  if (isRollingOut(workload) || members.length > podsWanted(workload)) return waiting(facts);
  const isLone = pods.length === 1 && pod.ready && facts.method === 'Admission';
  return { step: isLone && startsNewPodFirst(workload) ? 'SetAside' : 'Evict', pod };
}

/** A new pod is good once it is Ready, or has outlived the start-up grace while another pod leads. */
function msUntilTried({ policy, pods, now }: PodFacts, pod: PodView, holder: PodView | undefined): number {
  if (pod.ready) return pods.some((other) => isSetAside(other.pod)) ? SHORTEST_TRIAL_MS - runsFor(pod, now) : 0;
  return holder?.ready && pod.runningSince !== undefined ? startupGraceMs(policy.spec) - runsFor(pod, now) : Infinity;
}

function createdAt({ pod }: PodView): string {
  return pod.metadata.creationTimestamp ?? '';
}

function failedTries({ state, policy }: PodFacts, view: PodView): number {
  const replacing = state.trial?.replacing;
  if (replacing?.revision !== revisionOf(policy)) return 0;
  const wasTakenBack = replacing.setAside === view.pod.metadata.uid && !isSetAside(view.pod);
  return createdAt(view) > replacing.newest || wasTakenBack ? replacing.tries : 0;
}

function backoff(facts: PodFacts, pod: PodView): Pending | undefined {
  const tries = failedTries(facts, pod);
  const left = (facts.state.trial?.replacing?.at ?? 0) + (BACKOFF_MS[tries - 1] ?? Infinity) - facts.wall;
  if (tries === 0 || left <= 0) return undefined;
  const next = left < Infinity ? 'It is tried again later.' : 'Edit the policy to try again.';
  return {
    reason: 'ReplacementIneffective',
    message: `A new pod was started, and ${pod.name} still lacks the settings. Check whether another webhook rewrites new pods, or an old ReplicaSet won the Lease. ${next}`,
    deadline: plus(facts.now, left),
  };
}
