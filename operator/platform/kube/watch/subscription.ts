import type { KubeObject } from '../../../api/objects.ts';
import type { Monotonic } from '../../../model/time.ts';
import { isNewer, type WatchEvent } from './events.ts';
import { STARTING, type WatchState } from './faults.ts';
import type { Store } from './store.ts';

/**
 * One namespace of a cache, or all of it. It merges a list with the events that go on arriving meanwhile, and holds
 * none of them back: of two copies of an object the newer wins, and the list stands for every event up to its version.
 */
export class Subscription {
  /** Empty for all. */
  readonly namespace: string;
  readonly name: string;
  readonly needsBody: boolean;
  /** The state of its list. The feed has a state of its own. */
  state: WatchState = STARTING;
  readonly #store: Store;
  readonly #onChange: () => void;
  /** The version of the latest list. */
  #floor = '';
  /** While a list is read: the keys that it has yet to confirm, and the versions that may be above the floor. */
  #merge: { unconfirmed: Set<string>; versions: Map<string, string> } | undefined;

  constructor(store: Store, namespace: string, onChange: () => void) {
    this.#store = store;
    this.#onChange = onChange;
    this.namespace = namespace;
    this.name = store.options.name ?? '';
    this.needsBody = !store.options.metadataOnly;
  }

  onEvent(key: string, { type, object }: WatchEvent, replayed: boolean): void {
    const version = object.metadata.resourceVersion;
    // Before its list is asked for, an event is of no use: the list will be newer.
    if ((!this.state.live && !this.#merge) || !isNewer(version, this.#floor)) return;
    if (this.#merge && !isNewer(version, this.#merge.versions.get(key) ?? '')) return;
    this.#merge?.versions.set(key, version);
    this.#merge?.unconfirmed.add(key);
    if (type === 'DELETED') this.#store.remove(key);
    else this.#store.put(key, object, replayed || this.#merge ? 'list' : 'watch');
  }

  /** Call before the first page is requested. */
  beginList(): void {
    const keys = this.#store.items.keys().filter((key) => this.#covers(key));
    this.#merge = { unconfirmed: new Set(keys), versions: new Map() };
  }

  /** The list is at least this new. Call before the first item, and with the exact version before the end. */
  listedAt(version: string): void {
    this.#floor = version;
  }

  onListed(key: string, object: KubeObject): void {
    if (!this.#merge) return;
    const { unconfirmed, versions } = this.#merge;
    const version = object.metadata.resourceVersion;
    unconfirmed.delete(key);
    if (!isNewer(version, versions.get(key) ?? '')) return;
    if (isNewer(version, this.#floor)) versions.set(key, version);
    this.#store.put(key, object, 'list');
  }

  endList(now: Monotonic): void {
    if (!this.#merge) return;
    const { unconfirmed, versions } = this.#merge;
    for (const key of unconfirmed) if (!isNewer(versions.get(key) ?? '', this.#floor)) this.#store.remove(key);
    this.settle({ live: true, since: now });
  }

  /** Ends any list that is being merged. */
  settle(state: WatchState): void {
    this.#merge = undefined;
    if (!state.live) this.#floor = '';
    this.state = state;
    this.#onChange();
  }

  feedChanged(): void {
    this.#onChange();
  }

  /** A key without a namespace is left from a CRD that was cluster-scoped before it was recreated. */
  #covers(key: string): boolean {
    return this.namespace === '' || key.startsWith(`${this.namespace}/`) || !key.includes('/');
  }
}
