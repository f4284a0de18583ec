import { latest, type Monotonic } from '../../../model/time.ts';
import { backoffMs } from '../../runtime/backoff.ts';
import { errorMessage, hasCode, retryAfterMs } from '../errors.ts';
import { ConnectionError } from '../transport.ts';

export type Broken = Extract<WatchState, { live: false }>;

export const STARTING: Broken = { live: false, fault: 'Starting', message: 'the first list is being read' };

export type WatchFault = 'Starting' | 'KindMissing' | 'Forbidden' | 'ConversionFailed' | 'Throttled' | 'Unreachable';

/** `since` is the time from which the view has been unbroken. A routine reconnect does not break it. */
export type WatchState = { live: true; since: Monotonic } | { live: false; fault: WatchFault; message: string };

/** The server no longer has the events after our position. */
export function isExpired(error: unknown): boolean {
  return hasCode(error, 410);
}

function faultOf(error: unknown): WatchFault {
  // The code of a failed conversion varies: 500 from storage, 429 or 503 while the server's cache cannot fill.
  if (errorMessage(error).includes('conversion webhook')) return 'ConversionFailed';
  if (isExpired(error)) return 'Starting';
  if (hasCode(error, 404)) return 'KindMissing';
  if (hasCode(error, 403, 405)) return 'Forbidden';
  return hasCode(error, 429) ? 'Throttled' : 'Unreachable';
}

/** The server is away, busy or behind, so a smaller request would fare no better. */
export function isUnavailable(error: unknown): boolean {
  return (
    faultOf(error) !== 'ConversionFailed' && (error instanceof ConnectionError || hasCode(error, 429, 502, 503, 504))
  );
}

export function brokenBy(error: unknown): Broken {
  return { live: false, fault: faultOf(error), message: errorMessage(error) };
}

export function retryDelayMs(error: unknown, failures: number, capMs: number): number {
  return retryAfterMs(error) + backoffMs(failures, { baseMs: 200, capMs });
}

export function sameState(a: WatchState, b: WatchState): boolean {
  if (a.live) return b.live && a.since === b.since;
  return !b.live && a.fault === b.fault && a.message === b.message;
}

/** Live only while every part is, and since the latest of them. A fault says more than a part that is starting. */
export function combineStates(states: Iterable<WatchState>, since: Monotonic): WatchState {
  let starting: Broken | undefined;
  for (const state of states) {
    if (state.live) since = latest(since, state.since);
    else if (state.fault === 'Starting') starting ??= state;
    else return state;
  }
  return starting ?? { live: true, since };
}

export function isListing(state: WatchState): boolean {
  return !state.live && state.fault === 'Starting';
}
