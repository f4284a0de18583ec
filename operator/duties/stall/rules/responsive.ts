// The Responsive condition. True means that something was really judged; what cannot be seen or judged is said.
import { sameKind } from '../../../api/objects.ts';
import type { Condition } from '../../../api/status-schema.ts';
import type { IncidentKey } from '../../../model/incident-key.ts';
import { latest, NEVER, plus, type Monotonic } from '../../../model/time.ts';
import type { Assessment } from './assess.ts';
import { coverageOf, whatToAdd } from './coverage.ts';
import type { StallFacts } from './facts.ts';
import type { Finding } from './finding.ts';
import type { KindVerdict } from './judge-kind.ts';
import { awaitsFirstProbe, lastHeard } from './probes.ts';
import { unstartedSince } from './queue-history.ts';
import { editOutcomes } from './unheard-edits.ts';

export type Verdict = Pick<Condition, 'status' | 'reason' | 'message'>;

const unknown = (reason: string, message: string): Verdict => ({ status: 'Unknown', reason, message });

function named(kinds: KindVerdict[], test: (kind: KindVerdict) => unknown): string {
  return kinds
    .filter(test)
    .map(({ settings }) => settings.resource.kind)
    .join(', ');
}

/** When a kind whose policy asks for probes has gone too long without a sign that its watch is alive. */
export function unprobedAt(kind: KindVerdict): Monotonic {
  const { probeEveryMs, limitMs } = kind.settings;
  if (probeEveryMs === undefined || coverageOf(kind) === 'NoObjects') return NEVER;
  const slack = kind.memory.probe.round ? Math.max(probeEveryMs, limitMs) : 1000;
  return plus(latest(lastHeard(kind, kind.memory.probe), kind.timing.countFrom), probeEveryMs + slack + 5000);
}

function whyUnprobed({ mayTouch, metrics }: StallFacts, { memory }: KindVerdict): string {
  if (!mayTouch) return 'Probes are not sent in mode Observe or under the global pause.';
  if (metrics.state === 'Unavailable' && !memory.probe.held) return `Its metrics are not read (${metrics.why}).`;
  return (
    memory.probe.held?.hold.message ??
    'No probe can tell: that takes an answered object, and an echo or a counter that is calm enough to read.'
  );
}

/** What we cannot see at all. */
function unseen(facts: StallFacts, { kinds }: Assessment): Verdict | undefined {
  const { spec, target, metrics } = facts;
  const isWatched = (rule: StallFacts['spec']['kinds'][number]): boolean =>
    facts.kinds.some(({ tracker }) => sameKind(tracker.settings.resource, rule));
  if (spec.kinds.some((rule) => rule.timeouts?.reconcile && !isWatched(rule)))
    return unknown('NotWatched', 'A kind is not being watched: see the Ready condition.');
  const hidden = named(kinds, ({ partlyHidden, settings }) => partlyHidden && settings.limitMs > 0);
  const remedy = 'Add the namespace, or "*", to the Helm value readNamespaces.';
  if (hidden)
    return unknown(
      'ScopeHidden',
      `The controller also handles ${hidden} objects in namespaces that this release may not read. ${remedy}`,
    );
  if (target.leaseHidden)
    return unknown('LeaseHidden', `The controller's Lease is in a namespace that this release may not read. ${remedy}`);
  if (spec.target.lease && !target.lease)
    return unknown('LeaseMissing', `There is no Lease ${spec.target.lease.name}, which target.lease names.`);
  if (metrics.state === 'Unavailable' && spec.target.metrics)
    return unknown('MetricsUnavailable', `The metrics that target.metrics names are not read (${metrics.why}).`);
  const expectsQueues =
    metrics.state === 'Read' && (spec.target.metrics ?? metrics.samples.some(({ queue }) => queue !== ''));
  if (expectsQueues && kinds.length > 0 && !kinds.some(({ ownQueue }) => ownQueue)) {
    return unknown(
      'MetricsUnmatched',
      "No queue in the controller's metrics is named after a kind of this policy. Name the queues in a profile.",
    );
  }
  return undefined;
}

/** What we see, but cannot judge. */
function unjudged(facts: StallFacts, kinds: KindVerdict[]): Verdict | undefined {
  const timed = kinds.filter(({ settings }) => settings.limitMs > 0);
  const noSignal = named(timed, (kind) => coverageOf(kind) === 'None');
  if (noSignal)
    return unknown('NoSignal', `No ${noSignal} object has shown a progress signal working. ${whatToAdd(facts)}`);
  const partly = named(timed, (kind) => ['Most', 'Some'].includes(coverageOf(kind)));
  if (partly)
    return unknown(
      'PartlyJudged',
      `Some ${partly} objects have a status that does not show whether they were answered. Exclude them with ignoreWhen, or add progress.expression.`,
    );
  const edited = named(timed, (kind) => editOutcomes(kind).unknown.length > 0);
  if (edited)
    return unknown(
      'PartlyJudged',
      `Some ${edited} objects were edited, and nothing shows whether the controller heard: progress.expression stayed true, and no status was written.`,
    );
  const unfinished = named(timed, ({ symptoms }) => symptoms.unfinished);
  if (unfinished)
    return unknown(
      'InProgress',
      `The controller has been working on some ${unfinished} objects for longer than timeouts.reconcile.`,
    );
  const uncounted = named(timed, ({ symptoms }) => symptoms.uncounted);
  if (uncounted)
    return unknown(
      'Recounting',
      `Some ${uncounted} objects have waited longer than timeouts.reconcile, but not while both we and the controller were watching.`,
    );
  const unprobed = timed.find((kind) => facts.now >= unprobedAt(kind));
  if (unprobed) {
    return unknown(
      'Unprobed',
      `Nothing has shown the watch of ${unprobed.settings.resource.kind} alive within timeouts.watch. ${whyUnprobed(facts, unprobed)}`,
    );
  }
  if (kinds.some(({ settings }) => settings.facts.owns?.length)) return undefined;
  if (timed.length === 0) return unknown('NoTimeout', 'Set timeouts.reconcile to have answers timed.');
  return timed.every((kind) => coverageOf(kind) === 'NoObjects')
    ? unknown('NoObjects', 'There is no object to judge the controller by.')
    : undefined;
}

/** `awaiting`: a restart, or an open incident, that has yet to see its outcome. */
export function responsiveness(
  facts: StallFacts,
  assessment: Assessment,
  findings: Finding[],
  awaiting: IncidentKey | undefined,
): Verdict {
  const { kinds, memory, standingBy } = assessment;
  if (facts.kinds.some(({ watch }) => watch.state === 'Starting'))
    return unknown('Starting', 'Our watches are starting.');
  const [first] = findings;
  if (first) return { status: 'False', reason: first.class, message: findings.map(({ summary }) => summary).join(' ') };
  const blind = facts.kinds
    .filter(({ watch }) => watch.state !== 'Live')
    .map(({ tracker }) => tracker.settings.resource.kind);
  if (blind.length > 0)
    return unknown(
      'WatchesBlind',
      `Our watch of ${blind.join(', ')} is down or behind, so nothing is known. If that lasts, see the Ready condition.`,
    );
  if (awaiting) {
    const message =
      memory.podTrouble?.kind === 'NoPod'
        ? 'Waiting for a pod of the controller to start.'
        : 'Waiting to see whether the controller catches up.';
    return { status: 'False', reason: awaiting.class, message };
  }
  if (memory.podTrouble)
    return memory.podTrouble.kind === 'NoPod'
      ? unknown('NotRunning', 'The target has no running pod.')
      : unknown('NotReady', 'No pod of the target is Ready.');
  if (standingBy)
    return unknown('StandingBy', 'The controller has been told to stand by, so nothing is expected of it.');

  const backlog = named(kinds, ({ state }) => state === 'Backlog');
  if (backlog) {
    const message = `Answers to ${backlog} are late, but the controller is working through a backlog, which a restart would lengthen. Raise its concurrency or timeouts.reconcile.`;
    return { status: 'False', reason: 'Backlog', message };
  }
  const testing = named(kinds, ({ state }) => state === 'Testing');
  if (testing)
    return unknown(
      'Probing',
      `An answer or a reaction is missing for ${testing}. A touch will show whether the controller hears.`,
    );
  const unstarted = named(kinds, ({ queue }) => unstartedSince(queue) !== undefined);
  if (unstarted)
    return unknown('StartupGrace', `Work on ${unstarted} waits, and the controller has yet to finish any.`);
  const unproven = kinds.filter(awaitsFirstProbe);
  if (kinds.some(({ symptoms }) => symptoms.starting) || unproven.some(({ timing }) => timing.now < timing.graceEnds)) {
    return unknown(
      'StartupGrace',
      'The controller has yet to answer, and is within its start-up grace (timeouts.list).',
    );
  }
  // As with our watches, the first probe after our own start is no news about the controller.
  if (unproven.length > 0) return unknown('Starting', 'The first probe is under way.');
  const isProbed = kinds.some(({ settings }) => settings.probeEveryMs !== undefined) && facts.mayTouch;
  const message = isProbed
    ? 'Nothing is overdue, and the controller reacts to probes.'
    : 'Nothing is overdue. Without probes, a dead watch shows only once something changes.';
  return unseen(facts, assessment) ?? unjudged(facts, kinds) ?? { status: 'True', reason: 'Answering', message };
}
