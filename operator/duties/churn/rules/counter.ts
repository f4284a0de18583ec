import { FIELD_MANAGER } from '../../../api/names.ts';
import type { ObjectMeta } from '../../../api/objects.ts';
import { lastWriteStamp } from '../../../model/managed-fields.ts';
import { NO_DATE, type Monotonic, type WallTime } from '../../../model/time.ts';
import { isOverdrawn, takeToken, tokensSpent, type Budget } from './budget.ts';

/** `Near` leaves time to record a few versions before the breach. */
export type Standing = 'Within' | 'Near' | 'Over';

/** What a controller may write in answer to one touch: that it has begun, the echo, and that it is done. */
export const ANSWER_WRITES = 3;
const NEAR_MARGIN = 6;
/** With more writes than this in each life of an object, those are the loop, and not its recreation. */
const WRITES_PER_LIFE = 12;
const STAMP_RESOLUTION_MS = 1000;
/** Events arrive in batches, so no rate is measured over less. */
const SHORTEST_SPAN_MS = 100;
const FIRST_SWEEP_AT = 1024;

interface Tally {
  fullAt: Monotonic;
  /** The same bucket by the API server's stamps. Events that reach us in a bunch after a gap do not drain it. */
  fullAtByStamp: WallTime;
  stamp: WallTime;
  /** When the bucket was last full, and the writes and creations since. */
  since: Monotonic;
  writes: number;
  creations: number;
  ownStamp: WallTime;
  /** How many of the next writes are taken to answer our own. */
  echoes: number;
}

/** A token bucket for each subject that was written lately. */
export class WriteCounter {
  /** Our own probes, nudges and pauses. */
  ownWrites = 0;
  readonly #budget: Budget;
  readonly #stampBudget: Budget;
  readonly #tallies = new Map<string, Tally>();
  #sweepAt = FIRST_SWEEP_AT;

  constructor(budget: Budget) {
    this.#budget = budget;
    this.#stampBudget = { ...budget, burst: budget.burst + Math.floor(STAMP_RESOLUTION_MS / budget.intervalMs) };
  }

  get size(): number {
    return this.#tallies.size;
  }

  /** Undefined for a write of our own, and for the controller's answer to it. */
  record(key: string, metadata: ObjectMeta, now: Monotonic, isNew = false): Standing | undefined {
    const tally = this.#tallies.get(key) ?? this.#add(key, now);
    const stamp = lastWriteStamp(metadata) ?? (0 as WallTime);
    const ownStamp = lastWriteStamp(metadata, FIELD_MANAGER) ?? NO_DATE;
    const ours = ownStamp > tally.ownStamp && ownStamp >= stamp;
    tally.ownStamp = ownStamp;
    tally.stamp = stamp;
    if (ours) {
      this.ownWrites += 1;
      tally.echoes = ANSWER_WRITES;
      return undefined;
    }
    if (tally.echoes > 0) {
      tally.echoes -= 1;
      return undefined;
    }

    this.#take(tally, now);
    if (isNew) tally.creations += 1;
    if (isOverdrawn(tally.fullAt, now, this.#budget) && isOverdrawn(tally.fullAtByStamp, stamp, this.#stampBudget)) {
      return 'Over';
    }
    return this.isNear(key, now) ? 'Near' : 'Within';
  }

  /** It opens no bucket, so the deletion of a batch costs nothing. */
  recordDeletion(key: string, now: Monotonic): void {
    const tally = this.#tallies.get(key);
    if (tally) this.#take(tally, now);
  }

  isNear(key: string, now: Monotonic): boolean {
    const { burst, intervalMs } = this.#budget;
    const spent = tokensSpent(this.#tallies.get(key)?.fullAt ?? now, now, intervalMs);
    return spent > Math.max(1, burst / 2, burst - NEAR_MARGIN);
  }

  isRecreated(key: string): boolean {
    const { creations = 0, writes = 0 } = this.#tallies.get(key) ?? {};
    return creations > 1 && writes <= creations * WRITES_PER_LIFE;
  }

  /** Writes a second since the bucket was last full. */
  rate(key: string, now: Monotonic): number {
    const tally = this.#tallies.get(key);
    return tally ? ((tally.writes - 1) * 1000) / Math.max(SHORTEST_SPAN_MS, now - tally.since) : 0;
  }

  forget(key: string): void {
    this.#tallies.delete(key);
  }

  #take(tally: Tally, now: Monotonic): void {
    if (tally.fullAt <= now) {
      tally.since = now;
      tally.writes = tally.creations = 0;
    }
    tally.writes += 1;
    tally.fullAt = takeToken(tally.fullAt, now, this.#budget);
    tally.fullAtByStamp = takeToken(tally.fullAtByStamp, tally.stamp, this.#stampBudget);
  }

  #add(key: string, now: Monotonic): Tally {
    if (this.#tallies.size >= this.#sweepAt) this.#sweep(now);
    const tally = {
      fullAt: now,
      fullAtByStamp: NO_DATE,
      stamp: NO_DATE,
      since: now,
      writes: 0,
      creations: 0,
      ownStamp: NO_DATE,
      echoes: 0,
    };
    this.#tallies.set(key, tally);
    return tally;
  }

  /** A full bucket is the same as none. Sweeping at each doubling keeps the cost per event constant. */
  #sweep(now: Monotonic): void {
    for (const [key, { fullAt }] of this.#tallies) if (fullAt <= now) this.#tallies.delete(key);
    this.#sweepAt = Math.max(FIRST_SWEEP_AT, this.#tallies.size * 2);
  }
}
