// The verdict on each kind: a restart needs a symptom, a witness and no alibi. A symptom alone is reported.
import { splitKey, type KindReference } from '../../../api/objects.ts';
import { earliest, NEVER, NO_DATE, plus, wallTimeOf, type Monotonic, type WallTime } from '../../../model/time.ts';
import { backlogEnds, hasRoom, wasHeard, workersAreFree } from './alibis.ts';
import type { StallFacts } from './facts.ts';
import type { Alibi, Finding, Stall, Unanswered } from './finding.ts';
import { hangSince, isClear, suspectOf } from './hangs.ts';
import type { KindView } from './kind-view.ts';
import { canTouch, lastHeard, MISSES_TO_WITNESS, probeStep, type ProbeInput, type ProbeStep } from './probes.ts';
import { running, timerRate } from './queue-history.ts';
import { channelOf } from './reaction.ts';
import { editOutcomes } from './unheard-edits.ts';
import { waitEvidence, type Wait } from './wait.ts';
import { brokenPromises, plainChanges, totalSilence, undelivered } from './witnesses.ts';
import { describeStall, describeUnanswered } from './wording.ts';

/** A backlog is no incident until something has waited this many timeouts in it. */
const LONGEST_BACKLOG = 5;
/** Objects and metrics give their times to a second or so. */
const SAME_MOMENT_MS = 2000;

export interface KindVerdict extends KindView {
  /** `Testing`: something is overdue, or a probe went unanswered, and a touch has yet to tell more. */
  state: 'Clear' | 'Testing' | 'Backlog' | 'Found';
  findings: Finding[];
  /** Overdue changes with no doubt and no alibi. */
  unexplained: Wait[];
  hangs: boolean;
  probing: ProbeStep;
  deadline: Monotonic;
}

interface Evidence {
  view: KindView;
  facts: StallFacts;
  /** Overdue, and not heard by a controller whose workers are free. */
  open: Wait[];
  silent: Wait[];
  hang: Monotonic | undefined;
  /** The kind's hang has outlasted a restart, and no further worker is stuck. */
  isOldHang: boolean;
}

type Proof = Pick<Stall, 'class' | 'witness' | 'waits'>;

export function subjectOf({ settings: { resource } }: KindView): KindReference {
  return { apiVersion: resource.apiVersion, kind: resource.kind };
}

/** What was waiting while the controller still worked has another reason, and will outlast the cure. */
function sinceFault({ view, facts, hang }: Evidence, waits: Wait[]): Wait[] {
  const began = plus(hang ?? lastHeard(view, view.memory.probe), -SAME_MOMENT_MS);
  const listed = hang === undefined ? view.tracker.answers.listedAt - SAME_MOMENT_MS : NO_DATE;
  return waits.filter((wait) =>
    wait.live ? wait.began >= began : wait.changedAt >= Math.max(listed, wallTimeOf(began, facts)),
  );
}

function findProof(evidence: Evidence): Proof | undefined {
  const { view, open, silent, hang, isOldHang } = evidence;
  if (hang !== undefined && !isOldHang)
    return { class: 'StuckWorker', witness: 'Metrics', waits: sinceFault(evidence, open) };
  if (isOldHang && view.queue?.reading.waiting) return undefined;
  if (view.memory.probe.misses >= MISSES_TO_WITNESS)
    return { class: 'DeadWatch', witness: 'Probe', waits: sinceFault(evidence, open) };
  const lost = undelivered(view, open);
  if (lost.length > 0) return { class: 'DeadWatch', witness: 'Metrics', waits: sinceFault(evidence, lost) };
  const waits = silent.length > 0 ? silent : brokenPromises(view, open);
  if (waits.length === 0) return undefined;
  const { lastAt, lastBeatAt } = view.tracker.answers;
  // A controller that answered a little after the first change, and nothing since, has gone deaf.
  const newest = waits.reduce(
    (time, { since, signal }) => Math.max(time, since + (signal === 'Heartbeat' ? view.settings.limitMs / 2 : 0)),
    -Infinity,
  );
  const works =
    Math.max(lastAt, waits[0]?.signal === 'Heartbeat' ? lastBeatAt : -Infinity) > newest ||
    waits.some((wait) => wasHeard(view, wait));
  return { class: works ? 'StuckWorker' : 'DeadWatch', witness: silent.length > 0 ? 'TotalSilence' : 'Promise', waits };
}

function symptomOf(
  { view, facts, hang }: Evidence,
  waits: Wait[],
): Pick<Stall, 'subject' | 'evidence' | 'since' | 'waits' | 'nudged'> {
  const began = hang ?? waits[0]?.began ?? Math.max(lastHeard(view, view.memory.probe), view.timing.countFrom);
  const stated = hang === undefined ? waits[0]?.changedAt : undefined;
  return {
    subject: subjectOf(view),
    evidence: {
      ...waitEvidence(view.settings.resource.kind, waits),
      suspect: hang === undefined ? undefined : suspectOf(view, hang),
    },
    since:
      stated !== undefined && Number.isFinite(stated) ? stated : (wallTimeOf(began as Monotonic, facts) as WallTime),
    waits,
    nudged: view.memory.probe.nudged,
  };
}

function stall(evidence: Evidence, proof: Proof, nudging: boolean): Stall {
  const { view } = evidence;
  const symptom = symptomOf(evidence, proof.waits);
  const wasTested = channelOf(view, view.ownQueue) !== 'None' || view.ownQueue !== undefined;
  const alibisRuledOut: Alibi[] = [...(wasTested ? (['Heard'] as const) : []), 'Backlog', 'ObjectTimeout'];
  return {
    ...symptom,
    ...proof,
    nudging,
    summary: describeStall(view, proof),
    evidence: { ...symptom.evidence, witness: proof.witness, alibisRuledOut },
  };
}

function unanswered(evidence: Evidence, reason: Unanswered['reason'], waits: Wait[]): Unanswered {
  return {
    ...symptomOf(evidence, waits),
    class: 'Unanswered',
    reason,
    summary: describeUnanswered(evidence.view, reason, waits),
  };
}

/** Where the kind has shown no signal, only a counter that stands still says that a new object was missed. */
function neverHeard(view: KindView): Wait[] {
  const { ownQueue, symptoms, settings } = view;
  if (
    !ownQueue ||
    channelOf(view, ownQueue) !== 'Counter' ||
    timerRate(ownQueue) !== 0 ||
    settings.progress.signal === 'None'
  )
    return [];
  return symptoms.unjudged.filter(
    (wait) => wait.live && wait.signal === 'Untouched' && wait.began > view.timing.countFrom && !wasHeard(view, wait),
  );
}

function unwitnessed(evidence: Evidence): Unanswered | undefined {
  const { view, hang } = evidence;
  const waits = [...view.symptoms.overdue, ...neverHeard(view), ...editOutcomes(view).unheard];
  if (hang !== undefined) return unanswered(evidence, 'HangOutlastedRestart', waits);
  if (waits.length === 0)
    return view.memory.probe.silences >= MISSES_TO_WITNESS ? unanswered(evidence, 'ProbeFailed', []) : undefined;
  if (waits.every((wait) => wasHeard(view, wait) && workersAreFree(view, wait)))
    return unanswered(evidence, 'Heard', waits);
  return unanswered(
    evidence,
    view.fresh.length === 0 && view.outlasted.length > 0 ? 'OutlastedStart' : 'NoWitness',
    waits,
  );
}

function failedDeletions(view: KindView): { findings: Finding[]; deadline: Monotonic } {
  const { timeoutMs = Infinity, resource } = view.settings;
  const byAge = Map.groupBy(view.tracker.failedDeletions.values(), ({ since }) => view.timing.now >= since + timeoutMs);
  const [next] = byAge.get(false) ?? [];
  const failed = byAge.get(true) ?? [];
  const objects = failed
    .slice(0, 20)
    .map(({ key }) => ({ kind: resource.kind, ...splitKey(key), detail: 'its finalizer reports a failure' }));
  const summary = `The controller cannot finish deleting some ${resource.kind} objects and says why in their conditions. Repair what they name; removing the finalizer can orphan what it guards.`;
  const finding: Finding = {
    class: 'ExternalCause',
    reason: 'FinalizerFails',
    subject: subjectOf(view),
    summary,
    evidence: { objectCount: failed.length, objects },
  };
  return { findings: failed.length > 0 ? [finding] : [], deadline: next ? plus(next.since, timeoutMs) : NEVER };
}

function gather(views: KindView[], facts: StallFacts, calmFrom: Monotonic): Evidence[] {
  const gathered = views.map((view) => {
    const hang = hangSince(view, calmFrom);
    const stuckBefore = facts.history.hangs?.[view.settings.id];
    const isWorse =
      view.queue !== undefined && running(view.queue.reading) > (stuckBefore ?? 0) && view.fresh.length > 0;
    const isOldHang = hang !== undefined && stuckBefore !== undefined && !isWorse;
    const open = view.fresh.filter((wait) => !(wasHeard(view, wait) && (isOldHang || workersAreFree(view, wait))));
    return { view, facts, hang, isOldHang, open };
  });
  const silent = totalSilence(new Map(gathered.map(({ view, open }) => [view, open])));
  return gathered.map((evidence) => ({ ...evidence, silent: silent.get(evidence.view) ?? [] }));
}

/** A touch can do harm, so without a named nudge it needs a reaction to look for, or a restart to forestall. */
function probeInput(evidence: Evidence, inBacklog: boolean): ProbeInput {
  const { view, facts, isOldHang } = evidence;
  const isWorthIt =
    typeof view.settings.facts.nudge === 'object' || channelOf(view, view.ownQueue) !== 'None' || findProof(evidence);
  const suspects = isWorthIt && !inBacklog && !isOldHang ? view.fresh : [];
  return {
    kind: view,
    queue: view.ownQueue,
    timing: view.timing,
    suspects,
    inBacklog: inBacklog && !hasRoom(view),
    mayTouch: facts.mayTouch,
  };
}

function verdictOf(evidence: Evidence, input: ProbeInput, probing: ProbeStep, backlogUntil: Monotonic): KindVerdict {
  const { view, open, hang } = evidence;
  const { now } = view.timing;
  const { probe } = view.memory;
  const deletions = failedDeletions(view);
  const testing = canTouch(input, probe) && input.suspects.some(({ since }) => since > probe.testedUpTo);
  const isTested = ({ since }: Wait): boolean => !testing || since <= probe.testedUpTo;
  const verdict = (state: KindVerdict['state'], finding?: Finding): KindVerdict => ({
    ...view,
    memory: { ...view.memory, hung: hang !== undefined || (view.memory.hung && !isClear(view)) },
    state,
    findings: [...(finding ? [finding] : []), ...deletions.findings],
    unexplained: state === 'Backlog' ? [] : plainChanges(view, open).filter(isTested),
    hangs: hang !== undefined,
    probing,
    deadline: earliest(
      view.symptoms.deadline,
      probing.deadline,
      deletions.deadline,
      editOutcomes(view).deadline,
      now < backlogUntil ? backlogUntil : NEVER,
    ),
  });

  const proof = findProof(evidence);
  const reported = proof ? undefined : unwitnessed(evidence);
  if (now < backlogUntil && (proof ?? reported) && !(proof?.witness === 'Probe' && hasRoom(view))) {
    const stale = view.symptoms.overdue.filter(
      ({ since }) => now - Math.max(since, view.timing.countFrom) > LONGEST_BACKLOG * view.settings.limitMs,
    );
    return verdict('Backlog', stale.length > 0 ? unanswered(evidence, 'Backlog', stale) : undefined);
  }
  // Where a reaction can show, nothing is concluded before it has had its time. Elsewhere the touch is only a nudge.
  const isPending =
    testing && !(proof?.waits.length ? proof.waits : view.fresh).some(isTested) && proof?.witness !== 'Probe';
  const awaitsReaction = isPending && channelOf(view, view.ownQueue) !== 'None' && hang === undefined;
  if (awaitsReaction) return verdict('Testing');
  if (proof)
    return verdict('Found', stall(evidence, proof, isPending && !(hang !== undefined && probe.endedAt > hang)));
  // A further miss would make a witness of what is so far only a symptom.
  if (probe.misses > 0 && canTouch(input, probe) && (probe.round ?? probing.deadline <= now + 2000))
    return verdict('Testing');
  if (reported) return verdict('Found', reported);
  return verdict(probe.silences > 0 ? 'Testing' : 'Clear');
}

export function judgeKinds(views: KindView[], facts: StallFacts, calmFrom: Monotonic): KindVerdict[] {
  const probed = gather(views, facts, calmFrom).map((evidence) => {
    const { view } = evidence;
    const backlogUntil = backlogEnds(view, views);
    const input = probeInput(evidence, facts.now < backlogUntil);
    const probing = probeStep(input, view.memory.probe);
    return { view: { ...view, memory: { ...view.memory, probe: probing.state } }, input, probing, backlogUntil };
  });
  // What the probes have just shown counts at once.
  const evidence = gather(
    probed.map(({ view }) => view),
    facts,
    calmFrom,
  );
  return probed.flatMap(({ input, probing, backlogUntil }, index) =>
    evidence[index] ? verdictOf(evidence[index], input, probing, backlogUntil) : [],
  );
}
