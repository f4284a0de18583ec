import { plus, type Clock, type Monotonic } from '../../model/time.ts';
import { backoffMs } from './backoff.ts';

const RETRY = { baseMs: 250, capMs: 15_000 };
const WEDGED_AFTER_MS = 5 * 60_000;
/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface KeyedQueueOptions {
  clock: Clock;
  concurrency: number;
  /** A limit for each group of keys, so that one group leaves workers to the others. */
  groups?: { of(key: string): string; concurrency: number };
  handle: (key: string) => Promise<void>;
  onError: (key: string, error: unknown) => void;
}

/** For watch callbacks: asks for a reconcile, now or after a delay. A reconcile itself returns its next deadline. */
export type Wake = (afterMs?: number) => void;

/** Merges requests by key and runs each key at most once at a time, in the order in which they fell due. */
export class KeyedQueue {
  readonly #options: KeyedQueueOptions;
  readonly #due = new Set<string>();
  readonly #timers = new Map<string, { at: Monotonic; timer: NodeJS.Timeout }>();
  readonly #runningSince = new Map<string, Monotonic>();
  readonly #failures = new Map<string, number>();
  #nextTurn: NodeJS.Immediate | undefined;
  #closed = false;

  constructor(options: KeyedQueueOptions) {
    this.#options = options;
  }

  /** The earliest request wins, and a run clears every request made before it started. */
  add(key: string, afterMs = 0): void {
    if (this.#closed || this.#due.has(key)) return;
    if (afterMs > 0) return this.#addLater(key, afterMs);
    this.#clearTimer(key);
    this.#due.add(key);
    this.#scheduleTurn();
  }

  /** Nothing runs or is due. */
  idle(): boolean {
    return this.#due.size === 0 && this.#runningSince.size === 0;
  }

  wedged(): boolean {
    const now = this.#options.clock.now();
    return this.#runningSince.values().some((since) => now - since > WEDGED_AFTER_MS);
  }

  /** Handlers that are running go on to their end. */
  close(): void {
    this.#closed = true;
    this.#due.clear();
    for (const key of this.#timers.keys()) this.#clearTimer(key);
    clearImmediate(this.#nextTurn);
  }

  #addLater(key: string, afterMs: number): void {
    const at = plus(this.#options.clock.now(), afterMs);
    if (at >= (this.#timers.get(key)?.at ?? Infinity)) return;
    this.#clearTimer(key);
    const fire = (): void => {
      this.#timers.delete(key);
      // A timer can fire before the clock has reached its time; the rest is then waited for.
      this.add(key, at - this.#options.clock.now());
    };
    const timer = setTimeout(fire, Math.min(Math.ceil(afterMs), LONGEST_TIMER_MS));
    this.#timers.set(key, { at, timer });
  }

  #clearTimer(key: string): void {
    clearTimeout(this.#timers.get(key)?.timer);
    this.#timers.delete(key);
  }

  /** A turn of the event loop lies between runs, so a handler that adds its own key cannot starve I/O. */
  #scheduleTurn(): void {
    this.#nextTurn ??= setImmediate(() => {
      this.#nextTurn = undefined;
      for (const key of this.#due) {
        if (this.#runningSince.size >= this.#options.concurrency) break;
        if (!this.#runningSince.has(key) && this.#groupHasRoom(key)) void this.#run(key);
      }
    });
  }

  #groupHasRoom(key: string): boolean {
    const { groups } = this.#options;
    if (!groups || this.#runningSince.size < groups.concurrency) return true;
    const group = groups.of(key);
    return [...this.#runningSince.keys()].filter((other) => groups.of(other) === group).length < groups.concurrency;
  }

  async #run(key: string): Promise<void> {
    this.#due.delete(key);
    this.#runningSince.set(key, this.#options.clock.now());
    try {
      await this.#options.handle(key);
      this.#failures.delete(key);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.add(key, backoffMs(failures, RETRY));
      this.#options.onError(key, error);
    } finally {
      this.#runningSince.delete(key);
      if (this.#due.size > 0) this.#scheduleTurn();
    }
  }
}
