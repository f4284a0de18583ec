import type { KubeObject, KindReference } from '../../../api/objects.ts';
import type { Monotonic } from '../../../model/time.ts';
import type { WatchContext } from './context.ts';
import { combineStates, sameState, STARTING, type WatchState, type Broken } from './faults.ts';
import type { Feed } from './feed.ts';
import { Store } from './store.ts';
import type { Subscription } from './subscription.ts';

const CLOSED: Broken = { live: false, fault: 'Unreachable', message: 'the cache is closed' };

export interface CacheOptions<T extends KubeObject, D> {
  kind: KindReference;
  /** Default: every namespace that the operator manages or may read. Ignored for a cluster-scoped kind. */
  namespaces?: readonly string[];
  /** Only the object of this name. Lets many caches of one kind cost nothing for each other's events. */
  name?: string;
  /** Filters on the server, with a watch of its own. Meant for our own objects. */
  labelSelector?: string;
  /** The same, for fields. `metadata.name=X` also works under a rule with `resourceNames`, which `name` does not. */
  fieldSelector?: string;
  /** This cache needs only metadata. The shared watch asks for more once any cache needs it. */
  metadataOnly?: boolean;
  /**
   * What to keep of an object; undefined keeps nothing. It may return `previous`, changed in place, and must not
   * change `object`. `origin` is 'list' for a list and for events replayed after a break, which say nothing about how
   * often the object is written; `previous` may then belong to an earlier object of that name, so compare the uid.
   * If it throws, the object is dropped.
   */
  digest(object: T, previous: D | undefined, origin: 'list' | 'watch'): D | undefined;
  /** The object was deleted, or its digest dropped. */
  onRemove?(key: string, previous: D): void;
  /** The state changed. */
  onState?(): void;
}

export interface Cache<D> {
  /** By `objectKey`. */
  readonly items: ReadonlyMap<string, D>;
  state(): WatchState;
  close(): void;
}

/** A store, and the state of everything that fills it. */
export class DigestCache<D = unknown> implements Cache<D> {
  readonly store: Store<D>;
  readonly items: ReadonlyMap<string, D>;
  readonly feeds = new Map<Subscription, Feed>();
  readonly #context: WatchContext;
  readonly #onClose: () => void;
  readonly #createdAt: Monotonic;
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
