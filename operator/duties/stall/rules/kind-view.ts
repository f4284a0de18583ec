// One live kind as the rules see it in one run: its clocks, its queue and its symptoms.
import { combined, queuedKind, readingOf, type QueueReading } from '../../../model/queues.ts';
import { latest, LONG_AGO, type Monotonic } from '../../../model/time.ts';
import type { KindMemory, ObservedKind, StallFacts, StallMemory, Timing } from './facts.ts';
import { freshProbe } from './probes.ts';
import { unstartedSince, withReading, type QueueHistory } from './queue-history.ts';
import type { KindSettings } from './settings.ts';
import { findSymptoms, outlastedStart, type Symptoms } from './symptoms.ts';
import { graceEnd, hasAnswered, processStartedAt, upSince } from './uptime.ts';
import type { Wait } from './wait.ts';

export interface KindView extends ObservedKind {
  settings: KindSettings;
  timing: Timing;
  memory: KindMemory;
  /** The queue that it is held to, and the same if that is its own. Both undefined unless the latest scrape showed it. */
  queue: QueueHistory | undefined;
  ownQueue: QueueHistory | undefined;
  /** The policy names metrics, and they cannot be read. */
  metricsFail: boolean;
  symptoms: Symptoms;
  /** The overdue waits that began under this process, and those that were there before it. */
  fresh: Wait[];
  outlasted: Wait[];
}

function readQueue(
  kind: ObservedKind,
  { kinds, metrics, spec }: StallFacts,
): { reading: QueueReading; own: boolean } | undefined {
  if (metrics.state !== 'Read') return undefined;
  const all = kinds.map(({ tracker }) => queuedKind(tracker.settings));
  const whole = combined(metrics.samples);
  const own = readingOf(metrics.samples, queuedKind(kind.tracker.settings), all);
  // Some frameworks count finished work under other labels than their gauges.
  if (own) return { reading: { finished: whole?.finished, ...own }, own: true };
  // The policy vouches for these metrics, so where no queue is named after a kind, all are held to the longest timeout.
  const longest = kinds.reduce((a, b) => (b.tracker.settings.limitMs > a.tracker.settings.limitMs ? b : a));
  const standsForAll =
    spec.target.metrics && kind === longest && !all.some((other) => readingOf(metrics.samples, other, all));
  return standsForAll && whole ? { reading: whole, own: false } : undefined;
}

function remember(kind: ObservedKind, facts: StallFacts, before: KindMemory | undefined): KindMemory {
  const memory = before ?? { queue: undefined, ownsQueue: false, hung: false, probe: freshProbe(kind.learnt) };
  const read = readQueue(kind, facts);
  if (!read || facts.metrics.state !== 'Read') return memory;
  const { changeCount: changes, lastChangeAt } = kind.tracker;
  const disturbedAt = latest(lastChangeAt, memory.probe.touchedAt);
  const queue = withReading(memory.queue, read.reading, facts.metrics.at, {
    limitMs: kind.tracker.settings.limitMs,
    changes,
    lastChangeAt,
    disturbedAt,
  });
  return { ...memory, queue, ownsQueue: read.own };
}

/** Undefined while our watch of it is not live. */
export function viewKind(kind: ObservedKind, facts: StallFacts, shared: StallMemory): KindView | undefined {
  const { tracker, watch } = kind;
  if (watch.state !== 'Live') return undefined;
  const { now, target, history } = facts;
  const { settings } = tracker;
  const memory = remember(kind, facts, shared.kinds[settings.id]);
  const queue = facts.metrics.state === 'Read' && memory.queue?.at === facts.metrics.at ? memory.queue : undefined;
  const up: Monotonic = upSince(target) ?? now;
  const atWork =
    hasAnswered(target, tracker.answers, up, shared.rollout.overlapEndedAt) ||
    (memory.probe.reactedAt > LONG_AGO && unstartedSince(queue) === undefined) ||
    Boolean(queue?.reading.finished);
  const timing = {
    now,
    wall: facts.wall,
    up,
    startedAt: processStartedAt(target),
    countFrom: latest(watch.seeingSince, target.observedSince, up, shared.calmFrom),
    atWork,
    graceEnds: graceEnd(settings.graceMs, up, atWork),
  };
  const symptoms = findSymptoms(tracker, timing);
  const remembered = new Set(history.excused[settings.id]);
  const byAge = Map.groupBy(symptoms.overdue, (wait) => outlastedStart(wait, timing, remembered));
  const ownQueue = memory.ownsQueue ? queue : undefined;
  return {
    ...kind,
    settings,
    timing,
    memory,
    queue,
    ownQueue,
    metricsFail: facts.metrics.state === 'Unavailable' && facts.spec.target.metrics !== undefined,
    symptoms,
    fresh: byAge.get(false) ?? [],
    outlasted: byAge.get(true) ?? [],
  };
}
