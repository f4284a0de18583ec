import type { KubeObject } from '../../api/objects.ts';
import type { Cache, CacheOptions, WatchState } from '../contract.ts';
import type { WatchContext } from './context.ts';
import { combineStates, sameState, STARTING, type Broken } from './faults.ts';
import type { Feed } from './feed.ts';
import { Store } from './store.ts';
import type { Subscription } from './subscription.ts';

const CLOSED: Broken = { live: false, fault: 'Unreachable', message: 'the cache is closed' };

/** A store, and the state of everything that fills it. */
export class DigestCache<D = unknown> implements Cache<D> {
  readonly store: Store<D>;
  readonly items: ReadonlyMap<string, D>;
  readonly feeds = new Map<Subscription, Feed>();
  readonly #context: WatchContext;
  readonly #onClose: () => void;
  readonly #createdAt: number;
  /** Why it has no feeds. */
  #unserved: Broken | undefined = STARTING;
  #current: WatchState | undefined;
  #announced: WatchState = STARTING;
  #announcing = false;

  constructor(context: WatchContext, options: CacheOptions<KubeObject, D>, onClose: () => void) {
    this.store = new Store(options, context.log);
    this.items = this.store.items;
    this.#context = context;
    this.#onClose = onClose;
    this.#createdAt = context.clock.now();
  }

  state(): WatchState {
    this.#context.pulse.check();
    this.#current ??= this.#unserved ?? combineStates(this.#parts(), this.#createdAt);
    return this.#current;
  }

  close(): void {
    if (this.#unserved === CLOSED) return;
    this.store.close();
    this.setUnserved(CLOSED);
    this.#onClose();
  }

  setUnserved(reason: Broken | undefined): void {
    this.#unserved = reason;
    this.changed();
  }

  /** The owner hears of it after this turn: never inside its own call, and never of a state that has already passed. */
  changed(): void {
    this.#current = undefined;
    if (this.#announcing) return;
    this.#announcing = true;
    queueMicrotask(() => {
      const state = this.state();
      this.#announcing = false;
      if (sameState(state, this.#announced)) return;
      this.#announced = state;
      this.store.announceState();
    });
  }

  *#parts(): Iterable<WatchState> {
    for (const [subscription, feed] of this.feeds) {
      yield feed.state;
      yield subscription.state;
    }
  }
}
