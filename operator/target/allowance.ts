// What one policy may cost in memory and CPU. Its watches are metered, and stopped when it takes more than its share.
import { celMeter, MAX_STEPS } from '../api/cel.ts';
import type { KubeObject } from '../api/objects.ts';
import { LONG_AGO, plus, type Clock } from '../model/time.ts';
import type { Cache, CacheOptions } from '../platform/kube/watch/cache.ts';
import { isListing } from '../platform/kube/watch/faults.ts';
import type { Watches } from '../platform/kube/watches.ts';
import { FairShare } from '../platform/runtime/fair-share.ts';

const MIB = 2 ** 20;
const DIGEST_BYTES = 512;
/** Parsed JSON takes up to this many times its length. */
const PARSED_BYTES_PER_CHARACTER = 4;
/** Of one target's workload and pods, as JSON. Each reconcile reads them. */
export const MAX_TARGET_CHARACTERS = 4 * MIB;

/** Work is counted in the steps of api/cel.ts, not timed, so that a busy node limits nobody. */
const WORK = { burst: 2_000_000, perSecond: 2_000_000 };
const STEPS = { event: 100, reconcile: 1000, perCharacter: 1 / 8, free: 500 };
/** Expressions of a namespace that is overdrawn get only this much, which ordinary objects never need. */
const LEAN_STEPS = 5000;
const SHOW_COSTLY_MS = 5 * 60_000;
const STOP_AT_STEPS = -10 * WORK.burst;

export type Excess = 'Memory' | 'TargetSize' | 'Work';

export const EXCESS_MESSAGES: Record<Excess, string> = {
  Memory:
    "The operator's memory for watched objects is full, and this namespace takes the most. Narrow spec.kinds with namespaces or a selector, or raise the Helm value heap.oldSpaceMiB and the memory limit.",
  TargetSize: `The target and its pods take more than ${MAX_TARGET_CHARACTERS / MIB} MiB. Scale it down, or move bulky data out of its pod template.`,
  Work: "The policies of this namespace need more than its share of the operator's CPU. Use fewer policies on busy kinds, or simpler expressions.",
};

/** A digest whose size its author controls. */
export class Weighed<T> {
  readonly value: T;
  readonly characters: number;

  constructor(value: T) {
    this.value = value;
    this.characters = JSON.stringify(value).length;
  }
}

/** The allowances of all policies. */
export class Allowances {
  readonly clock: Clock;
  readonly work: FairShare;
  readonly all = new Set<Allowance>();
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(clock: Clock, maxBytes: number) {
    this.clock = clock;
    this.work = new FairShare(clock, WORK);
    this.#maxBytes = maxBytes;
  }

  /** Any namespace may use what is free. When nothing is, the largest policy of the largest namespace gives way. */
  add(bytes: number): void {
    this.#bytes += bytes;
    if (bytes <= 0 || this.#bytes <= this.#maxBytes) return;
    const total = (group: Allowance[]): number => group.reduce((sum, allowance) => sum + allowance.bytes, 0);
    const [largest = []] = [...Map.groupBy(this.all, ({ namespace }) => namespace).values()].sort(
      (a, b) => total(b) - total(a),
    );
    largest.sort((a, b) => b.bytes - a.bytes)[0]?.stop('Memory');
  }
}

export class Allowance {
  readonly namespace: string;
  /** Each cache that is opened through these is charged to this allowance. */
  readonly watches: Watches;
  bytes = 0;
  /** Why its caches were closed. It then stays stopped. */
  excess: Excess | undefined;
  /** Until when the status says that an expression ran out of steps. */
  costlyUntil = LONG_AGO;
  readonly #pool: Allowances;
  readonly #wake: () => void;
  readonly #caches = new Set<Cache<unknown>>();
  #characters = 0;

  constructor(pool: Allowances, watches: Watches, namespace: string, wake: () => void) {
    this.namespace = namespace;
    this.#pool = pool;
    this.#wake = wake;
    this.watches = { cache: (options) => this.#cache(watches, options), wedged: () => watches.wedged(), close() {} };
    pool.all.add(this);
  }

  /** Whether one of its caches waits for a list. */
  filling(): boolean {
    return this.#caches.values().some((cache) => isListing(cache.state()));
  }

  overdrawn(): boolean {
    return this.#pool.work.left(this.namespace) < 0;
  }

  chargeReconcile(): void {
    this.#spend(STEPS.reconcile + this.#characters * STEPS.perCharacter);
  }

  /** For a page that the target served. */
  chargeText(characters: number): void {
    this.#spend(characters * STEPS.perCharacter);
  }

  stop(excess: Excess): void {
    if (this.excess) return;
    this.excess = excess;
    this.close();
    this.#wake();
  }

  close(): void {
    if (this.#pool.all.delete(this)) this.#pool.add(-this.bytes);
    // We may be inside a cache's own callback.
    queueMicrotask(() => this.#caches.forEach((cache) => cache.close()));
  }

  #noteCostly(): void {
    const now = this.#pool.clock.now();
    if (now >= this.costlyUntil) this.#wake();
    this.costlyUntil = plus(now, SHOW_COSTLY_MS);
  }

  #spend(steps: number): void {
    if (steps <= 0) return;
    this.#pool.work.spend(this.namespace, steps);
    if (this.#pool.work.left(this.namespace) < STOP_AT_STEPS) this.stop('Work');
  }

  #hold(digests: number, characters: number): void {
    if (!this.#pool.all.has(this)) return;
    const bytes = digests * DIGEST_BYTES + characters * PARSED_BYTES_PER_CHARACTER;
    this.bytes += bytes;
    this.#characters += characters;
    this.#pool.add(bytes);
    if (this.#characters > MAX_TARGET_CHARACTERS) this.stop('TargetSize');
  }

  #cache<T extends KubeObject, D>(watches: Watches, options: CacheOptions<T, D>): Cache<D> {
    const charactersOf = (digest: unknown): number => (digest instanceof Weighed ? digest.characters : 0);
    const held = { digests: 0, characters: 0 };
    const hold = (digests: number, characters: number): void => {
      if (digests === 0 && characters === 0) return;
      held.digests += digests;
      held.characters += characters;
      this.#hold(digests, characters);
    };
    const inner = watches.cache<T, D>({
      ...options,
      digest: (object, previous, origin) => {
        if (this.excess) return previous;
        const digest = this.#metered(origin, () => options.digest(object, previous, origin));
        if (digest !== undefined) hold(Number(previous === undefined), charactersOf(digest) - charactersOf(previous));
        return digest;
      },
      onRemove: (key, previous) => {
        hold(-1, -charactersOf(previous));
        options.onRemove?.(key, previous);
      },
    });
    const close = (): void => {
      hold(-held.digests, -held.characters);
      this.#caches.delete(cache);
      inner.close();
    };
    const cache: Cache<D> = { items: inner.items, state: () => inner.state(), close };
    this.#caches.add(cache);
    if (!this.#pool.all.has(this)) this.close();
    return cache;
  }

  /** A list is paced by the server and bounded by memory, so only its costly expressions count. */
  #metered<D>(origin: 'list' | 'watch', digest: () => D): D {
    celMeter.steps = celMeter.stopped = 0;
    celMeter.limit = this.overdrawn() ? LEAN_STEPS : MAX_STEPS;
    try {
      return digest();
    } finally {
      celMeter.limit = MAX_STEPS;
      if (celMeter.stopped > 0) this.#noteCostly();
      this.#spend((origin === 'watch' ? STEPS.event : 0) + Math.max(0, celMeter.steps - STEPS.free));
    }
  }
}
