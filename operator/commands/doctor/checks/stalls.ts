// Runs the operator's stall rules over a short sample, and words what they find for somebody without a policy.
import { objectKey } from '../../../api/objects.ts';
import { assess, type Assessment } from '../../../duties/stall/rules/assess.ts';
import type { Cause } from '../../../duties/stall/rules/causes.ts';
import { explained } from '../../../duties/stall/rules/conclude.ts';
import { NO_MEMORY, type StallFacts } from '../../../duties/stall/rules/facts.ts';
import { isStall, isSymptom, type Finding, type Stall, type Unanswered } from '../../../duties/stall/rules/finding.ts';
import type { KindVerdict } from '../../../duties/stall/rules/judge-kind.ts';
import { NO_RESTARTS } from '../../../duties/stall/rules/restart-history.ts';
import { waitEvidence } from '../../../duties/stall/rules/wait.ts';
import { queueEvidence } from '../../../model/queues.ts';
import type { Target } from '../../../model/target.ts';
import { latest, NO_DATE, parseTime, plus } from '../../../model/time.ts';
import { workloadName } from '../../../target/discovery/controllers.ts';
import { age, counted, someOf } from '../../text.ts';
import type { CheckResult } from '../problem.ts';
import type { Subject } from '../subjects.ts';
import { policyAdvice, restartAdvice } from './advice.ts';

/** Few healthy reconciles take longer. */
const SURELY_LATE_MS = 5 * 60_000;
/** Where nobody has said how long a reconcile may take, a long one that holds up no change is normal. */
const LONG_RECONCILE_MS = 10 * 60_000;
/** A controller may well leave one or two new objects alone. */
const MANY_UNTOUCHED = 3;
const OBJECTS_NAMED = 5;

/** The controller at one moment of the sample. */
export type Moment = Pick<StallFacts, 'now' | 'wall' | 'target' | 'kinds' | 'metrics'>;

export function assessSample({ spec }: Subject, moment: Moment, earlier: Assessment | undefined): Assessment {
  const facts = { ...moment, spec, history: NO_RESTARTS, openIncidents: [], mayTouch: false };
  if (!earlier?.memory.podTrouble) return assess(facts, earlier?.memory ?? NO_MEMORY);
  // The pods have been as they are since the last of their conditions changed.
  const conditions = moment.target.pods.flatMap(({ pod }) => pod.status?.conditions ?? []);
  const changedAt = latest(NO_DATE, ...conditions.flatMap((each) => parseTime(each.lastTransitionTime) ?? []));
  const since = plus(moment.now, Math.min(0, changedAt - moment.wall));
  return assess(facts, { ...earlier.memory, podTrouble: { ...earlier.memory.podTrouble, since } });
}

function objectLines(finding: Finding, { now }: Moment): string[] {
  const { objects = [], objectCount = 0 } = finding.evidence;
  const named = objects.slice(0, OBJECTS_NAMED).map((object, index) => {
    const wait = isSymptom(finding) ? finding.waits[index] : undefined;
    return `${object.kind} ${objectKey(object)}${wait ? ` has waited ${age(now - wait.began)}` : ''}: ${object.detail}`;
  });
  return [...named, ...(objectCount > named.length ? [`${counted(objectCount, 'object')} in all`] : [])];
}

function stallSummary({ class: type, witness, summary }: Stall): string {
  if (type === 'Leaderless') return summary;
  if (witness === 'Metrics') {
    return `Its own metrics show ${type === 'StuckWorker' ? 'a reconcile that does not end' : 'that it never received some changes'}.`;
  }
  return type === 'StuckWorker'
    ? 'Changes that it always answers have had no answer, while it works on others.'
    : 'Changes that it always answers have had no answer, and nor has anything since.';
}

function describeStall(stall: Stall, subject: Subject, { target, wall, metrics }: Moment): Omit<CheckResult, 'class'> {
  const lastedMs = wall - stall.since;
  const isHang = stall.witness === 'Metrics' && stall.class === 'StuckWorker';
  const mayBeNormal = isHang && subject.guessesLimits && stall.waits.length === 0 && lastedMs < LONG_RECONCILE_MS;
  const gauges = isHang && metrics.state === 'Read' ? queueEvidence(metrics.samples).slice(0, OBJECTS_NAMED) : [];
  const dump = stall.class === 'StuckWorker' ? 'Take a thread dump to see where it hangs. ' : '';
  return {
    severity: mayBeNormal
      ? 'note'
      : stall.class === 'Leaderless' || lastedMs >= SURELY_LATE_MS
        ? 'critical'
        : 'warning',
    summary: stallSummary(stall),
    evidence: gauges.map(({ series, value }) => `${series} ${Math.round(value)}`),
    fix: `${dump}${restartAdvice(target)}\n${policyAdvice(subject, stall.class === 'DeadWatch')}`,
  };
}

function describeUnanswered(
  found: Unanswered,
  kind: KindVerdict | undefined,
  subject: Subject,
  target: Target,
): Omit<CheckResult, 'class'> {
  const { reason, waits } = found;
  if (!kind) {
    const isMeant = reason === 'LeaseIdle' || target.workload.spec.replicas === 0;
    const fix = `kubectl describe -n ${target.key.namespace} ${workloadName(target).toLowerCase()}`;
    const summary = reason === 'NoPod' && isMeant ? 'The controller is scaled to zero.' : found.summary;
    return { severity: isMeant ? 'note' : 'critical', summary, evidence: [], fix };
  }
  const plain = waits.filter(({ doubt }) => !doubt);
  const mayBeMeant =
    kind.settings.declared.length === 0 &&
    plain.length < MANY_UNTOUCHED &&
    plain.every(({ signal }) => signal === 'Untouched');
  const worksOn = waits.some(({ since }) => kind.tracker.answers.lastAt > since);
  const dump = worksOn ? 'It has answered others since, so a worker may hang: take a thread dump. ' : '';
  const next =
    reason === 'NoWitness'
      ? `If it should have handled them: ${dump}${restartAdvice(target)}`
      : `A restart would not help: ${reason === 'OutlastedStart' ? 'they were already waiting when it last started' : 'it is at work'}.`;
  return {
    severity: plain.length === 0 || mayBeMeant || reason === 'Heard' || reason === 'Backlog' ? 'note' : 'warning',
    summary:
      'Changes have had no answer. Nothing proves that the controller is at fault: it may leave these objects alone on purpose.',
    evidence: [],
    fix: `Search its log for their names. ${next}\n${policyAdvice(subject, !worksOn)}`,
  };
}

function describe(finding: Finding, assessment: Assessment, subject: Subject, moment: Moment): CheckResult {
  const kind = assessment.kinds.find(({ settings }) => settings.resource.kind === finding.subject?.kind);
  const claim = subject.claims.find(({ resource }) => resource === kind?.settings.resource);
  const rivals = (claim?.rivals ?? []).map((rival) => `${rival.key.namespace}/${workloadName(rival)}`);
  const described: Omit<CheckResult, 'class'> = isStall(finding)
    ? describeStall(finding, subject, moment)
    : isSymptom(finding)
      ? describeUnanswered(finding, kind, subject, moment.target)
      : { severity: kind ? 'warning' : 'critical', summary: finding.summary, evidence: [], fix: '' };
  const rivalry = rivals.length > 0 ? [`${someOf(rivals)} may write this kind too, and may be the one at fault`] : [];
  return {
    ...described,
    class: finding.class,
    evidence: [...objectLines(finding, moment), ...described.evidence, ...rivalry],
  };
}

function slowness({ state, symptoms, tracker, settings }: KindVerdict): CheckResult | [] {
  if (!symptoms.starting && state !== 'Backlog') return [];
  return {
    severity: 'note',
    class: 'Unproven',
    summary: symptoms.starting
      ? 'Changes are waiting, but the controller has only just started.'
      : 'Changes are waiting, but work keeps finishing: the controller is slow, not stuck.',
    evidence: [
      `${settings.resource.kind} ${someOf([...tracker.changes.keys().take(3)], tracker.changes.size) || 'objects'}`,
    ],
    fix: 'Look again in a few minutes. If a backlog stays, raise its concurrency.',
  };
}

/** The operator trusts a signal once it has seen it work. A sample is too short for that, so a stale value counts. */
function leftBehind({ symptoms, settings }: KindVerdict): Unanswered | [] {
  const waits = symptoms.unjudged.filter(
    ({ signal, answeredGeneration }) => signal === 'LastHandled' || answeredGeneration,
  );
  const [first] = waits;
  if (!first) return [];
  const evidence = waitEvidence(settings.resource.kind, waits);
  return {
    class: 'Unanswered',
    reason: 'NoWitness',
    subject: settings.resource,
    summary: '',
    evidence,
    since: first.changedAt,
    waits,
    nudged: [],
  };
}

/** One fault shows in each of a controller's kinds, and is reported once. */
function merged(results: CheckResult[]): CheckResult[] {
  const alike = Map.groupBy(results, ({ severity, class: type, summary }) =>
    [severity === 'note', type, summary].join(),
  );
  return [...alike.values()].flatMap((group) => {
    const worst = group.find(({ severity }) => severity === 'critical') ?? group[0];
    return worst ? { ...worst, evidence: [...new Set(group.flatMap(({ evidence }) => evidence))] } : [];
  });
}

/** A cause stands in for the waiting changes that it explains. */
export function describeStalls(
  subject: Subject,
  moment: Moment,
  assessment: Assessment,
  cause?: { found: Cause; result: CheckResult },
): CheckResult[] {
  const findings = explained(assessment, { cause: cause?.found, causeUnknown: false });
  if (!cause) {
    const results = [...findings, ...assessment.kinds.flatMap(leftBehind)].map((finding) =>
      describe(finding, assessment, subject, moment),
    );
    const quiet = assessment.kinds.filter(({ findings }) => findings.length === 0);
    return merged([...results, ...quiet.flatMap(slowness)]);
  }
  const waiting = assessment.findings.filter(isSymptom).flatMap((finding) => objectLines(finding, moment));
  const others = findings.filter((finding) => !('reason' in finding) || finding.reason !== cause.found.reason);
  return [
    { ...cause.result, evidence: [...cause.result.evidence, ...waiting] },
    ...merged(others.map((finding) => describe(finding, assessment, subject, moment))),
  ];
}
