// What the readings of one kind's queue add up to, over the life of one process.
import type { QueueReading } from '../../../model/queues.ts';
import { LONG_AGO, type Monotonic } from '../../../model/time.ts';

/** A controller has counted an event within this long. */
const SETTLE_MS = 2000;
const QUIET_INTERVALS = 8;
/** More than any probe adds. One such jump among calm intervals is a list or a resync, not the pace of a timer. */
const JUMP = 24;
/** A counter is restless for a while after a start. */
export const SETTLING_MS = 30_000;
/** A timer that is slower than this rarely meets a probe. */
const SLOWEST_TIMER_MS = 15 * 60_000;

interface Interval {
  growth: number;
  ms: number;
}

export interface QueueHistory {
  firstAt: Monotonic;
  at: Monotonic;
  reading: QueueReading;
  /** Since when there has been work at every reading, and none has finished. */
  jammedSince: Monotonic | undefined;
  /** The last reading that showed no reconcile under way. */
  idleAt: Monotonic;
  /** The last reading that showed work finishing while more waited. */
  backlogAt: Monotonic;
  /** The latest intervals in which nothing that we saw can have moved the counter, and the latest of any sort. */
  quiet: Interval[];
  last: Interval | undefined;
  /** The last reading that showed the counter higher than the one before. */
  roseAt: Monotonic;
  /** The end of the last quiet interval in which it rose all the same. */
  tickedAt: Monotonic;
  /** The counter, before the changes that it has yet to account for. */
  before: { at: Monotonic; count: number; changes: number };
  /** The counter followed the changes that were made up to this time. */
  heardUpTo: Monotonic;
  /** It rose after later ones too. That stands until the time after it has shown whether a timer did it. */
  claim: (Interval & { at: Monotonic }) | undefined;
}

/** What we ourselves saw of the kind. `disturbedAt` is its last change, or our last touch. */
export interface Activity {
  limitMs: number;
  changes: number;
  lastChangeAt: Monotonic;
  disturbedAt: Monotonic;
}

/** The count that rises soonest after an event. */
export function counterOf({ heard, finished }: QueueReading): number | undefined {
  return heard ?? finished;
}

export function hasGauges({ waiting, active, longestRunning }: QueueReading): boolean {
  return (waiting ?? active ?? longestRunning) !== undefined;
}

/** The reconciles under way, as far as the gauges tell. */
export function running({ active, longestRunning }: QueueReading): number {
  return active ?? (longestRunning ? 1 : 0);
}

export function isIdle(reading: QueueReading): boolean {
  return !reading.waiting && running(reading) === 0;
}

/** An object that changes while its reconcile hangs waits too, so this much waiting work is no backlog. */
export function hungWorkers(reading: QueueReading, limitMs: number): number {
  return (reading.longestRunning ?? 0) * 1000 > limitMs ? running(reading) : 0;
}

/** How fast the counter rises by itself, for each millisecond. Undefined before the second reading. */
export function timerRate({ quiet, last }: Pick<QueueHistory, 'quiet' | 'last'>): number | undefined {
  const jumps = quiet.filter(({ growth }) => growth > JUMP);
  const usual = jumps.length === 1 && quiet.length > 1 ? quiet.filter((interval) => interval !== jumps[0]) : quiet;
  const intervals = usual.length > 0 ? usual : last ? [last] : [];
  const total = (field: keyof Interval): number => intervals.reduce((sum, interval) => sum + interval[field], 0);
  return total('ms') > 0 ? total('growth') / total('ms') : undefined;
}

/** A timer may fire for many objects at once, which no average rate foretells. */
export function hasTimer(queue: QueueHistory | undefined): boolean {
  return queue !== undefined && queue.at - queue.tickedAt < SLOWEST_TIMER_MS;
}

export function withReading(
  past: QueueHistory | undefined,
  reading: QueueReading,
  at: Monotonic,
  seen: Activity,
): QueueHistory {
  const count = counterOf(reading) ?? 0;
  const here = { at, count, changes: seen.changes };
  const jammedSince = isIdle(reading) || reading.finished === undefined ? undefined : at;
  const idleAt = running(reading) === 0 ? at : (past?.idleAt ?? LONG_AGO);
  if (!past)
    return {
      firstAt: at,
      at,
      reading,
      idleAt,
      jammedSince,
      backlogAt: LONG_AGO,
      quiet: [],
      last: undefined,
      roseAt: LONG_AGO,
      tickedAt: LONG_AGO,
      before: here,
      heardUpTo: LONG_AGO,
      claim: undefined,
    };
  if (at <= past.at) return past;

  const last = { growth: Math.max(0, count - (counterOf(past.reading) ?? 0)), ms: at - past.at };
  const finishes = reading.finished !== past.reading.finished;
  const isBacklog =
    finishes && [past.reading, reading].every((each) => (each.waiting ?? 0) > hungWorkers(each, seen.limitMs));

  const pending = seen.changes - past.before.changes;
  const surplus = count - past.before.count - pending;
  const rose = pending > 0 && surplus >= 0;
  const isQuiet = seen.disturbedAt + SETTLE_MS < past.at;
  const quiet = isQuiet ? [...past.quiet, last].slice(-QUIET_INTERVALS) : past.quiet;
  const settled = past.claim && (rose || at - past.claim.at >= 0.75 * seen.limitMs) ? past.claim : undefined;
  const byTimers = (timerRate({ quiet, last: undefined }) ?? 0) * (settled?.ms ?? 0);
  const wasHeard = settled && (byTimers === 0 || settled.growth >= 2 * byTimers + 1);
  return {
    firstAt: past.firstAt,
    at,
    reading,
    idleAt,
    jammedSince: jammedSince && !finishes ? (past.jammedSince ?? at) : jammedSince,
    backlogAt: isBacklog ? at : past.backlogAt,
    quiet,
    last,
    roseAt: last.growth > 0 ? at : past.roseAt,
    tickedAt: isQuiet && last.growth > 0 && past.at > past.firstAt + SETTLING_MS ? at : past.tickedAt,
    before: rose || pending === 0 || at > seen.lastChangeAt + SETTLE_MS ? here : past.before,
    heardUpTo: wasHeard ? settled.at : past.heardUpTo,
    claim: rose ? { at, growth: surplus, ms: at - past.before.at } : settled ? undefined : past.claim,
  };
}

/** How long the oldest reconcile has run, or work has waited with none finishing. */
export function stuckForMs({ at, reading, jammedSince }: QueueHistory): number {
  // With the age of the oldest reconcile known, workers that are merely all busy are no jam.
  const isJam = jammedSince !== undefined && !reading.longestRunning;
  return isJam ? at - jammedSince : (reading.longestRunning ?? 0) * 1000;
}

/** Since when work has waited in a process that has never finished any, as while its cache fills. It hears all the same. */
export function unstartedSince(queue: QueueHistory | undefined): Monotonic | undefined {
  return queue?.reading.finished === 0 && running(queue.reading) === 0 ? queue.jammedSince : undefined;
}
