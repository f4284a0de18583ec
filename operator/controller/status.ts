// Builds a policy's status. Conditions follow kstatus: Reconciling and Stalled are there only while true.
import { fitToSchema } from '../api/fit.ts';
import { objectKey } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import { conditionOf, PolicyStatus, type Condition, type NextAction, type Verdict } from '../api/status-schema.ts';
import type { DutyReport } from '../duties/duty.ts';
import type { Target } from '../model/target.ts';
import { formatTime, type WallTime } from '../model/time.ts';
import type { Problem, ProblemReason } from '../target/problems.ts';

export const DUTY_CONDITIONS = ['Tuned', 'Responsive', 'WithinBudget'] as const;
export type DutyCondition = (typeof DUTY_CONDITIONS)[number];

/** Problems that only an edit can end. With any other we keep trying. */
const FINAL_REASONS = new Set<string>([
  'InvalidPolicy',
  'NoKinds',
  'Superseded',
  'UnknownProfile',
  'ContainerNotFound',
  'AmbiguousContainer',
  'OutOfScope',
  'ExpressionFails',
] satisfies ProblemReason[]);

export interface Reconciled {
  problems: Problem[];
  target?: Target;
  reports: Partial<Record<DutyCondition, DutyReport>>;
  /** Outranks those of the reports. */
  nextAction?: NextAction;
}

function readiness({ spec }: WatchPolicy, problems: Problem[]): Verdict {
  const [first] = problems;
  // GitOps tools wait for Ready, and a policy for a controller that is not installed must not hold up its neighbours.
  if (first?.reason === 'TargetNotFound') return { status: 'True', ...first };
  if (first)
    return {
      status: 'False',
      reason: first.reason,
      message: [...new Set(problems.map(({ message }) => message))].join(' '),
    };
  if (spec.suspend)
    return {
      status: 'True',
      reason: 'Suspended',
      message: 'spec.suspend is true: nothing is judged, and tuning that is in place stays.',
    };
  const observing = spec.mode === 'Observe';
  const message = `The policy is valid and its watches are live.${observing ? ' Mode Observe changes nothing.' : ''}`;
  return { status: 'True', reason: observing ? 'Observing' : 'Enforcing', message };
}

/** Dates each condition. One that keeps its status keeps its time. */
export function stamped(
  verdicts: Record<string, Verdict>,
  before: { conditions?: Condition[] } | undefined,
  observedGeneration: number,
  wall: WallTime,
): Condition[] {
  return Object.entries(verdicts).map(([type, { status, reason, message }]) => {
    const earlier = conditionOf(before, type);
    const lastTransitionTime = earlier?.status === status ? earlier.lastTransitionTime : formatTime(wall);
    return { type, status, reason, message, observedGeneration, lastTransitionTime };
  });
}

/** Stalled or Reconciling, while a policy is not Ready. */
export function whyNotReady(ready: Verdict): Record<string, Verdict> {
  if (ready.status === 'True') return {};
  return { [FINAL_REASONS.has(ready.reason) ? 'Stalled' : 'Reconciling']: { ...ready, status: 'True' } };
}

export function buildStatus(
  policy: WatchPolicy,
  previous: PolicyStatus | undefined,
  { problems, target, reports, nextAction }: Reconciled,
  wall: WallTime,
): PolicyStatus {
  const observedGeneration = policy.metadata.generation ?? 0;

  const ready = readiness(policy, problems);
  const notJudged: Verdict = {
    status: 'Unknown',
    reason: ready.reason,
    message: 'Not judged: see the Ready condition.',
  };
  const duties = Object.fromEntries(DUTY_CONDITIONS.map((type) => [type, reports[type]?.condition ?? notJudged]));
  const conditions = stamped({ Ready: ready, ...duties, ...whyNotReady(ready) }, previous, observedGeneration, wall);
  const mode = policy.spec.mode ?? 'Enforce';
  const lease = target?.lease && objectKey(target.lease);
  return fitToSchema(PolicyStatus, {
    // What was learnt stays while we cannot look: admission and the next leader rely on it.
    target: target
      ? {
          profile: target.profile.name,
          container: target.container.name,
          version: target.version,
          lease,
          leaseHolder: target.lease?.lastHolderUid,
        }
      : previous?.target,
    kinds: previous?.kinds,
    tuning: ready.reason === 'Superseded' ? undefined : previous?.tuning,
    ...reports.Tuned?.status,
    ...reports.Responsive?.status,
    mode: previous?.mode?.name === mode ? previous.mode : { name: mode, since: formatTime(wall) },
    observedGeneration,
    conditions,
    nextAction:
      nextAction ?? reports.Responsive?.nextAction ?? reports.WithinBudget?.nextAction ?? reports.Tuned?.nextAction,
  });
}
