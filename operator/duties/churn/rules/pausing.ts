// Which objects action Pause holds next, and which it lets go.
import { isGroup } from '../../../model/loop-subject.ts';
import { LONG_AGO, type Monotonic } from '../../../model/time.ts';
import type { HotObject, HotObjects } from './hot-objects.ts';

/** For each kind of a policy. */
const MAX_PAUSED = 50;
/** Between two pauses the controller gets this long, or as long as a pause, to answer what has changed meanwhile. */
export const LONGEST_BREAK_MS = 30_000;

/** A marker goes with its object, so it stops no loop that makes new objects. */
export function canBePaused(key: string, { explanation }: HotObject): boolean {
  return !isGroup(key) && explanation?.pattern !== 'Recreation';
}

export function nextToPause(hot: HotObjects, pauseMs: number, now: Monotonic): string[] {
  const breakMs = Math.min(pauseMs, LONGEST_BREAK_MS);
  const ready = hot
    .in('Looping')
    .filter(([key, object]) => canBePaused(key, object) && now >= (object.releasedAt ?? LONG_AGO) + breakMs);
  return ready.slice(0, Math.max(0, MAX_PAUSED - hot.in('Held').length)).map(([key]) => key);
}

/** By our own clock, so that no jump of the wall clock prolongs a pause. */
export function isPauseOver(object: HotObject | undefined, pauseMs: number, now: Monotonic): boolean {
  return object?.state !== 'Held' || now >= object.since + pauseMs;
}
