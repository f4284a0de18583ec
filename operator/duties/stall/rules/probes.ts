// Touches an object and looks for the reaction: to see whether the controller heard what it has not answered, and to
// find a dead watch while nothing changes.
import type { Hold, NudgeGate } from '../../../model/gates.ts';
import { nudgeAnnotation } from '../../../model/nudging.ts';
import { latest, LONG_AGO, NEVER, plus, type Monotonic } from '../../../model/time.ts';
import type { ObservedKind, Timing } from './facts.ts';
import { shouldReact } from './probe-objects.ts';
import { beginRound } from './probe-round.ts';
import { hasTimer, SETTLING_MS, type QueueHistory } from './queue-history.ts';
import { patienceMs, READ_EVERY_MS, watchRound, type Round } from './reaction.ts';
import type { Wait } from './wait.ts';

export const MISSES_TO_WITNESS = 3;
const REACTIONS_TO_LEARN = 3;
const LONGEST_HEAD_START_MS = 15_000;
/** Doubles with each round that told nothing, so that the rounds do not keep step with a timer. */
const RETRY_UNCLEAR_MS = 1000;
const SECOND_LOOK_MS = 4000;
/** To keep the witness fresh while a gate holds the restart. */
const RECHECK_MS = 10_000;
const RETRY_HELD_MS = 30_000;

export interface ProbeState {
  /** The controller's counter has followed a touch, so its silence means something. An echo shows that by itself. */
  countsTouches: boolean;
  round: Round | undefined;
  /** Rounds running that got a reaction, that got none, and that got none although they should have. */
  reactions: number;
  silences: number;
  misses: number;
  /** Rounds running that told nothing, as the controller was busy. */
  unclear: number;
  touchedAt: Monotonic;
  endedAt: Monotonic;
  /** The counter moved between two touches, so it is left alone until then to show its own pace. */
  restUntil: Monotonic;
  /** When this process last proved that it hears. */
  reactedAt: Monotonic;
  /** That proof was one rise of a counter that a timer moves too, so one more probe follows. */
  mayBeTimer: boolean;
  /** Waits that began up to these times were touched; and the controller reacted. */
  testedUpTo: Monotonic;
  heardUpTo: Monotonic;
  /** The object that last reacted, as it then was. Probes stay with it, so that one object bears our annotation. */
  object: { key: string; markers: number | undefined } | undefined;
  /** The overdue objects that were last touched. */
  nudged: string[];
  held: { hold: Hold<NudgeGate>; until: Monotonic } | undefined;
}

export interface Touch {
  keys: string[];
  field: string[];
  /** A burst tells a reaction from a counter that also moves on a timer. */
  times: number;
  isRoutine: boolean;
}

export interface ProbeInput {
  kind: ObservedKind;
  /** The kind's own queue, if the latest scrape showed it. */
  queue: QueueHistory | undefined;
  timing: Timing;
  /** The overdue waits that are worth a touch. */
  suspects: Wait[];
  inBacklog: boolean;
  mayTouch: boolean;
}

export interface ProbeStep {
  state: ProbeState;
  touch?: Touch;
  /** The next run needs a fresh scrape. */
  wantsReading: boolean;
  deadline: Monotonic;
}

export function freshProbe({ countsTouches = false, key }: { countsTouches?: boolean; key?: string } = {}): ProbeState {
  const never = {
    touchedAt: LONG_AGO,
    endedAt: LONG_AGO,
    restUntil: LONG_AGO,
    reactedAt: LONG_AGO,
    testedUpTo: LONG_AGO,
    heardUpTo: LONG_AGO,
  };
  return {
    countsTouches,
    round: undefined,
    reactions: 0,
    silences: 0,
    misses: 0,
    unclear: 0,
    mayBeTimer: false,
    object: key === undefined ? undefined : { key, markers: undefined },
    nudged: [],
    held: undefined,
    ...never,
  };
}

/** When the controller's watch of this kind last showed itself alive. */
export function lastHeard({ tracker }: ObservedKind, state: ProbeState): Monotonic {
  return latest(state.reactedAt, tracker.answers.lastAt);
}

export function isKnownToReact({ tracker }: ObservedKind, state: ProbeState): boolean {
  return tracker.settings.echoes ? tracker.answers.shown.has('Request') : state.countsTouches;
}

/** Whether a touch of this kind is possible at all. */
export function canTouch({ kind: { tracker }, mayTouch, timing }: ProbeInput, state: ProbeState): boolean {
  const harmless = nudgeAnnotation(tracker.settings.facts, tracker.keepsLastHandled) !== undefined;
  return (
    mayTouch && (harmless || tracker.settings.canary !== undefined) && timing.now >= (state.held?.until ?? LONG_AGO)
  );
}

/** Records that the touch was made, or what held it. */
export function afterTouch(state: ProbeState, hold: Hold<NudgeGate> | undefined, now: Monotonic): ProbeState {
  if (hold) return { ...state, round: undefined, nudged: [], held: { hold, until: plus(now, RETRY_HELD_MS) } };
  return { ...state, round: state.round && { ...state.round, sentAt: now }, touchedAt: now, held: undefined };
}

function conclude(
  state: ProbeState,
  round: Round,
  result: 'Reacted' | 'Silent' | 'Unclear',
  input: ProbeInput,
): ProbeState {
  const { kind, queue, timing } = input;
  const ended = { ...state, round: undefined, reactions: 0, unclear: 0, endedAt: timing.now };
  const testedUpTo = latest(state.testedUpTo, round.covers);
  if (result === 'Unclear') return { ...ended, testedUpTo, unclear: state.unclear + 1 };
  if (result === 'Silent') {
    // A process that has been seen at work has its watch up, however long its grace.
    const graceEnds = timing.atWork || state.reactedAt > LONG_AGO ? LONG_AGO : timing.graceEnds;
    if (round.startedAt < latest(timing.countFrom, graceEnds)) return ended;
    // Another instance may serve some objects, so a counter's misses begin with the one that it has followed.
    const isOwn = round.channel === 'Echo' || state.misses > 0 || round.keys[0] === state.object?.key;
    const isMiss = round.shouldReact && isOwn && isKnownToReact(kind, state);
    return { ...ended, testedUpTo, silences: state.silences + 1, misses: state.misses + Number(isMiss) };
  }
  // A counter can move by chance. Once is enough only for a routine probe of a process that has proved itself.
  const isProven = round.covers === LONG_AGO && state.reactedAt > LONG_AGO && state.silences === 0;
  const needed = round.channel !== 'Counter' ? 1 : !state.countsTouches ? REACTIONS_TO_LEARN : isProven ? 1 : 2;
  const isPrompt = timing.now - (round.sentAt ?? LONG_AGO) <= patienceMs(kind.tracker.settings.limitMs) + READ_EVERY_MS;
  if (needed === REACTIONS_TO_LEARN && !isPrompt) return { ...ended, testedUpTo };
  if (state.reactions + 1 < needed) return { ...ended, reactions: state.reactions + 1 };
  const [key = ''] = round.keys;
  return {
    ...ended,
    countsTouches: state.countsTouches || (round.channel === 'Counter' && round.changes === kind.tracker.changeCount),
    silences: 0,
    misses: 0,
    reactedAt: timing.now,
    mayBeTimer: round.channel === 'Counter' && needed === 1 && !state.mayBeTimer && hasTimer(queue),
    testedUpTo,
    heardUpTo: latest(state.heardUpTo, round.covers),
    object: round.covers === LONG_AGO ? { key, markers: kind.objects.get(key)?.markers ?? 0 } : state.object,
  };
}

/** When the next routine probe is due. */
function routineDue({ kind, timing, suspects }: ProbeInput, state: ProbeState): Monotonic {
  const { probeEveryMs, facts } = kind.tracker.settings;
  // An overdue object that did not react may just not be the controller's. One that is tells the two apart.
  const followsUp =
    state.silences > 0 &&
    (probeEveryMs !== undefined ||
      (suspects.length > 0 && typeof facts.nudge === 'object' && isKnownToReact(kind, state)));
  if (followsUp && Math.max(state.misses, state.silences - MISSES_TO_WITNESS) < MISSES_TO_WITNESS) return timing.now;
  if (state.misses > 0) return plus(state.endedAt, RECHECK_MS);
  if (probeEveryMs === undefined) return NEVER;
  const retryMs = RETRY_UNCLEAR_MS * 2 ** state.unclear;
  const isInDoubt = state.unclear > 0 && retryMs < probeEveryMs && lastHeard(kind, state) < state.touchedAt;
  if (isInDoubt) return plus(state.endedAt, retryMs);
  if (state.mayBeTimer && state.reactedAt === state.endedAt) return plus(state.endedAt, SECOND_LOOK_MS);
  if (state.reactions > 0 || state.restUntil > state.endedAt) return timing.now;
  // The object that a counter followed has gone, so another is found while the controller is still likely to react.
  if (state.countsTouches && !state.object && state.silences + state.unclear === 0) return timing.up;
  // Each new process is probed at once, and again, less and less often, through its start-up until it reacts.
  const settlesAt = plus(latest(timing.graceEnds, timing.countFrom), SETTLING_MS);
  if (state.reactedAt === LONG_AGO && state.silences === 0 && state.endedAt <= settlesAt) {
    return latest(timing.up, plus(state.endedAt, Math.max(0, state.endedAt - timing.countFrom) / 4));
  }
  // A little early, so that the misses too fall within timeouts.watch.
  const headStart = kind.tracker.settings.canary ? 0 : Math.min(probeEveryMs / 8, LONGEST_HEAD_START_MS);
  return plus(
    latest(state.endedAt, state.reactedAt > LONG_AGO ? lastHeard(kind, state) : LONG_AGO),
    probeEveryMs - headStart,
  );
}

export function probeStep(input: ProbeInput, before: ProbeState): ProbeStep {
  const { kind, timing, suspects } = input;
  let state = before;
  // Any answer to a change that was made since shows the watch alive, and a backlog explains any silence.
  if (
    input.inBacklog ||
    kind.tracker.answers.newestChangeAt > state.endedAt ||
    kind.tracker.answers.lastEchoAt > state.endedAt
  ) {
    const unclear = state.unclear + Number(input.inBacklog && state.silences > 0);
    state = { ...state, silences: 0, misses: 0, unclear };
  }
  if (suspects.length === 0 && state.nudged.length > 0 && !state.round) state = { ...state, nudged: [] };
  if (state.object && !shouldReact(state.object.key, kind.objects.get(state.object.key), state)) {
    state = { ...state, object: undefined };
  }
  if (state.round) {
    const seen = watchRound(state.round, input);
    if ('round' in seen) return { ...seen, state: { ...state, round: seen.round } };
    state = conclude(state, state.round, seen.result, input);
  }
  const idle = { state, wantsReading: false };
  if (input.inBacklog) return { ...idle, deadline: NEVER };
  if (!canTouch(input, state)) return { ...idle, deadline: input.mayTouch && state.held ? state.held.until : NEVER };
  const untested = suspects.filter(({ since }) => since > state.testedUpTo);
  const due = untested.length > 0 ? timing.now : latest(routineDue(input, state), timing.countFrom);
  return timing.now >= due ? beginRound(input, state, untested) : { ...idle, deadline: due };
}

/** This process is to be probed, can be, and has yet to give a result. */
export function awaitsFirstProbe(
  kind: ObservedKind & { memory: { probe: ProbeState }; probing: ProbeStep; timing: Timing },
): boolean {
  const { probe } = kind.memory;
  const isUnderWay =
    probe.round !== undefined ||
    kind.probing.wantsReading ||
    (kind.probing.deadline < NEVER && kind.probing.deadline <= kind.timing.countFrom);
  return kind.tracker.settings.probeEveryMs !== undefined && probe.reactedAt === LONG_AGO && isUnderWay;
}
