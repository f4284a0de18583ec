// Starts one round of a probe: which objects it touches, how often, and where the reaction is looked for.
import { nudgeAnnotation } from '../../../model/nudging.ts';
import { latest, LONG_AGO, NEVER, plus, type Monotonic } from '../../../model/time.ts';
import { MAX_TOUCHED_OBJECTS, probeObjects, shouldReact } from './probe-objects.ts';
import type { ProbeInput, ProbeState, ProbeStep } from './probes.ts';
import { counterOf, timerRate, type QueueHistory } from './queue-history.ts';
import { burstFor, channelOf, READ_EVERY_MS, type Round } from './reaction.ts';
import type { Wait } from './wait.ts';

const REST_MS = 10_000;

/** A counter is read just before the touch. Between two touches it must rest, or one burst of work would pass for both. */
function untilReadable(
  { at, last }: QueueHistory,
  rate: number | undefined,
  burst: number,
  state: ProbeState,
  now: Monotonic,
): ProbeStep | undefined {
  const readAt = (deadline: Monotonic): ProbeStep => ({ state, wantsReading: true, deadline });
  if (rate === undefined || !last || now < state.restUntil) return readAt(plus(now, 2 * READ_EVERY_MS));
  if (now - at > READ_EVERY_MS) return readAt(now);
  if (state.reactions === 0) return undefined;
  if (at - last.ms <= state.endedAt) return readAt(plus(latest(at, now), READ_EVERY_MS));
  if (last.growth < burst / 2) return undefined;
  return { ...readAt(plus(now, 2 * READ_EVERY_MS)), state: { ...state, reactions: 0, restUntil: plus(now, REST_MS) } };
}

export function beginRound(input: ProbeInput, state: ProbeState, untested: Wait[]): ProbeStep {
  const { kind, queue, timing } = input;
  const { settings, changeCount, keepsLastHandled } = kind.tracker;
  const { now } = timing;
  const annotation = nudgeAnnotation(settings.facts, keepsLastHandled);
  const isCanary = settings.canary && (untested.length === 0 || annotation === undefined);
  const channel = settings.canary && !isCanary ? 'None' : channelOf(kind, queue);
  const rate = channel === 'Counter' && queue ? timerRate(queue) : 0;
  const burst = burstFor(rate ?? 0, settings.limitMs);
  // A touch merges into work that already waits for the same object, so more objects are touched than wait.
  const waiting = queue?.reading.waiting ?? 0;
  const overdue = [...new Set(untested.slice(0, MAX_TOUCHED_OBJECTS).map(({ key }) => key))];
  const keys =
    untested.length === 0 || isCanary ? probeObjects(kind, state, Math.max(burst ?? 1, waiting + 1)) : overdue;
  if (keys.length === 0 || (untested.length === 0 && channel === 'None'))
    return { state, wantsReading: false, deadline: NEVER };
  const notYet = channel === 'Counter' && queue && untilReadable(queue, rate, burst ?? 1, state, now);
  const covers = untested.reduce((newest, { since }) => latest(newest, since), LONG_AGO);
  if (notYet) {
    // A counter that does not rest even the second time is moved by other work, and can tell nothing about these.
    const isHopeless =
      notYet.state.restUntil > state.restUntil && untested.some(({ since }) => since < state.restUntil);
    return isHopeless ? { ...notYet, state: { ...notYet.state, testedUpTo: covers } } : notYet;
  }
  if (channel === 'Echo' && queue && now - queue.at > READ_EVERY_MS)
    return { state, wantsReading: true, deadline: now };

  const round: Round = {
    keys,
    channel: burst === undefined ? 'None' : channel,
    touches: keys.length * Math.ceil((burst ?? 1) / keys.length),
    covers,
    shouldReact: untested.length === 0 && keys.some((key) => shouldReact(key, kind.objects.get(key), state)),
    startedAt: now,
    sentAt: undefined,
    count: (queue && counterOf(queue.reading)) ?? 0,
    rate: rate ?? 0,
    changes: changeCount,
    before: keys.length > waiting ? queue?.reading : undefined,
    wasBusy: false,
  };
  if (burst === undefined && untested.length === 0)
    return { state: { ...state, endedAt: now }, wantsReading: true, deadline: plus(now, 2 * READ_EVERY_MS) };
  const field = isCanary && settings.canary ? settings.canary.field : ['metadata', 'annotations', annotation ?? ''];
  return {
    state: { ...state, round, nudged: untested.length > 0 ? keys : state.nudged },
    touch: { keys, field, times: round.touches / keys.length, isRoutine: untested.length === 0 },
    wantsReading: channel !== 'None',
    deadline: plus(now, round.touches > 1 ? 0 : READ_EVERY_MS),
  };
}
