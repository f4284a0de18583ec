// Whether a touch got a reaction. Silence counts only where a healthy controller could not have been silent.
import type { QueueReading } from '../../../model/queues.ts';
import { plus, type Monotonic } from '../../../model/time.ts';
import type { ObservedKind } from './facts.ts';
import type { ProbeInput } from './probes.ts';
import { counterOf, hasGauges, isIdle, running, type QueueHistory } from './queue-history.ts';

export const READ_EVERY_MS = 1000;
export const TOUCH_GAP_MS = 100;
const MAX_BURST = 24;
const LONGEST_NUDGE_WAIT_MS = 30_000;

/** Where a reaction shows. With none, a touch is only a nudge. */
export type Channel = 'Echo' | 'Counter' | 'None';

/** One probe, from the touch to its result. */
export interface Round {
  keys: string[];
  channel: Channel;
  touches: number;
  /** The newest overdue wait that it tests. LONG_AGO for a routine probe. */
  covers: Monotonic;
  shouldReact: boolean;
  startedAt: Monotonic;
  /** Undefined until the last touch is stored. */
  sentAt: Monotonic | undefined;
  /** The counter at the start, and how fast it rises by itself. */
  count: number;
  rate: number;
  changes: number;
  /** The queue at the start, if the touch cannot merge into what waited then. */
  before: QueueReading | undefined;
  /** Some reading since has shown work that may be ours. */
  wasBusy: boolean;
}

export type Seen =
  { result: 'Reacted' | 'Silent' | 'Unclear' } | { round: Round; wantsReading: boolean; deadline: Monotonic };

export function channelOf({ tracker }: ObservedKind, queue: QueueHistory | undefined): Channel {
  if (tracker.settings.echoes) return 'Echo';
  return queue && counterOf(queue.reading) !== undefined ? 'Counter' : 'None';
}

/** How long an idle controller gets to react. */
export function patienceMs(limitMs: number): number {
  return Math.min(5000, Math.max(2000, limitMs / 3));
}

/** Enough touches that half of them outnumber what timers add meanwhile. Undefined if the counter is too restless. */
export function burstFor(rate: number, limitMs: number): number | undefined {
  if (rate === 0) return 1;
  const room = 1 - 2 * rate * TOUCH_GAP_MS;
  const touches = Math.ceil((2 * rate * (patienceMs(limitMs) + READ_EVERY_MS) + 2) / room);
  return room > 0 && touches <= MAX_BURST ? touches : undefined;
}

/** Work waits, or is under way, that was not there before the touch. */
function mayBeOnIt({ at, reading }: QueueHistory, { startedAt, before }: Round): boolean {
  const isOlder = (reading.longestRunning ?? 0) * 1000 > at - startedAt;
  const isSame =
    running(reading) === 1 || (before && running(reading) <= running(before) && reading.finished === before.finished);
  if (running(reading) > 0 && !(isOlder && isSame)) return true;
  // An object that changed during its own long reconcile waits for as long.
  return (reading.waiting ?? 0) > Math.min(before?.waiting ?? 0, running(reading));
}

function watchCounter(
  round: Round,
  queue: QueueHistory,
  timeIsUp: boolean,
): 'Reacted' | 'Silent' | 'Unclear' | undefined {
  const growth = (counterOf(queue.reading) ?? 0) - round.count;
  if (growth - round.rate * (queue.at - round.startedAt) >= round.touches / 2) return 'Reacted';
  if (!timeIsUp) return undefined;
  if (!hasGauges(queue.reading)) return growth < Math.min(round.touches, 2) ? 'Silent' : 'Unclear';
  // A queue merges touches of an object that it is busy with. Once it has drained, it has still counted each object.
  const fresh = round.before ? round.keys.length - (round.before.waiting ?? 0) : 0;
  const missesObjects = isIdle(queue.reading) && growth < fresh / 2;
  return !round.wasBusy || missesObjects ? 'Silent' : 'Unclear';
}

export function watchRound(before: Round, { kind, queue, timing: { now } }: ProbeInput): Seen {
  const { sentAt, channel } = before;
  const { settings, answers, lastEventAt } = kind.tracker;
  if (sentAt === undefined) return { result: 'Unclear' };
  const read = queue && queue.at >= sentAt ? queue : undefined;
  const round = { ...before, wasBusy: before.wasBusy || (read !== undefined && mayBeOnIt(read, before)) };
  const patience = patienceMs(settings.limitMs);
  const until = (ms: number, result: 'Silent' | 'Unclear', wantsReading: boolean): Seen => {
    // If our own watch has not seen the touch, the controller's cannot be blamed.
    if (now >= sentAt + ms) return { result: lastEventAt >= round.startedAt ? result : 'Unclear' };
    // The longer a reaction has taken, the less often it is looked for.
    const nextReading = plus(now, Math.max(READ_EVERY_MS, (now - sentAt) / 10));
    return { round, wantsReading, deadline: wantsReading ? nextReading : plus(sentAt, ms) };
  };
  if (channel === 'None') return until(Math.min(settings.limitMs / 2, LONGEST_NUDGE_WAIT_MS), 'Unclear', false);

  // A reaction that shows only when a reconcile ends, with no view of the queue: three rounds take the whole timeout.
  const extraMs = Math.max(0, ...round.keys.map((key) => kind.objects.get(key)?.extraMs ?? 0));
  const longPatience = Math.max(patience, (settings.limitMs + extraMs) / 3);
  const showsQueue = queue !== undefined && hasGauges(queue.reading);
  if (channel === 'Counter') {
    const allowed = showsQueue || queue?.reading.heard !== undefined ? patience : longPatience;
    const result = read && watchCounter(round, read, read.at >= sentAt + allowed);
    if (result === 'Reacted') return { result };
    return result ? until(0, result, false) : until(allowed + 2 * patience, 'Unclear', true);
  }
  if (answers.lastEchoAt >= round.startedAt) return { result: 'Reacted' };
  if (!showsQueue) return until(longPatience, 'Silent', false);
  const isIgnored = read !== undefined && read.at >= sentAt + patience && !mayBeOnIt(read, round);
  return isIgnored ? until(0, 'Silent', false) : until(3 * patience, 'Unclear', true);
}
