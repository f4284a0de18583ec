// A model of a controller: a watch, a cache, a queue that merges by key, and workers.
import { EPOCH, MINUTE, nameOf, SECOND, stamp, type Store, type Timeline } from './cluster.ts';

export const NUDGE = 'example.com/poke';
export const PAUSE_LABEL = 'example.com/pause';
const WATCH_LAG_MS = 20;

export interface Traits {
  workers?: number;
  workMs?: number;
  /** `queue`: client-go's series. `counter`, `heard`: only a count of reconciles, as they end or are asked for. `position`: what its watch has delivered. */
  metrics?: 'queue' | 'counter' | 'heard' | 'position';
  queueName?: string;
  /** Copies NUDGE into status.echo. */
  echoes?: boolean;
  /** Reconciles each object this often, from its cache. */
  timerMs?: number;
  /** Each reconcile stamps status.beat. */
  beats?: boolean;
  /** Ignores events that raise no generation. */
  onlyGenerations?: boolean;
  /** Ignores events that change only the status. */
  ignoresStatus?: boolean;
  /** Watches only this namespace, although it may list all. */
  namespace?: string;
  /** Writes no status unless spec.size has changed. */
  skipsWrites?: boolean;
  /** Keeps status.renewAt this far ahead. */
  renewsMs?: number;
  /** What a reconcile writes as it begins. */
  begins?: (object: any, store: Store) => void;
  /** What it writes as it ends, in place of the model's own answer. */
  answers?: (object: any, store: Store) => void;
}

export interface Faults {
  deaf?: boolean;
  jammed?: boolean;
  /** Stops altogether, metrics and Lease included. */
  frozen?: boolean;
  /** The next reconcile of this object never ends. */
  hangOn?: string;
  standingBy?: boolean;
}

/** One run of the program. What a spec can ask for: `className`, `fail`, `hang`, `workMs`, `held`, and `size` above 99 to be ignored. */
export class Process {
  readonly faults: Faults = {};
  readonly #time: Timeline;
  readonly #stores: Store[];
  readonly #traits: Traits;
  readonly #cache = new Map<string, any>();
  readonly #waiting = new Set<string>();
  readonly #running = new Map<string, number>();
  readonly #counts = { heard: 0, finished: 0, position: 0 };
  #alive = true;

  constructor(time: Timeline, stores: Store[], traits: Traits) {
    this.#time = time;
    this.#stores = stores;
    this.#traits = traits;
    for (const store of stores) {
      const listener = (object: any, deleted: boolean): void => {
        if (!this.#alive) store.listeners.delete(listener);
        else
          time.after(WATCH_LAG_MS, () => this.faults.deaf || this.faults.standingBy || this.#receive(object, deleted));
      };
      store.listeners.add(listener);
      for (const object of store.objects.values()) this.#receive(object, false);
    }
    if (traits.timerMs) this.#tick(traits.timerMs);
  }

  stop(): void {
    this.#alive = false;
  }

  /** Work that no event announces and that writes nothing, as in a resync. */
  addWork(items: number): void {
    for (let item = 0; item < items; item++) this.#enqueue(`timer/${this.#time.now}-${item}`);
  }

  metrics(): object[] | undefined {
    const { metrics, queueName = 'widget' } = this.#traits;
    if (!metrics || this.faults.frozen) return undefined;
    const { heard, finished, position } = this.#counts;
    const longest = (this.#time.now - Math.min(this.#time.now, ...this.#running.values())) / SECOND;
    const roles = {
      queue: { heard, finished, waiting: this.#waiting.size, active: this.#running.size, longestRunning: longest },
      counter: { finished },
      heard: { heard },
      position: { position, standingBy: Number(this.faults.standingBy ?? false) },
    }[metrics];
    return Object.entries(roles).map(([role, value]) => ({ name: role, labels: {}, role, queue: queueName, value }));
  }

  #tick(everyMs: number): void {
    this.#time.after(everyMs, () => {
      if (!this.#alive) return;
      for (const key of this.#cache.keys()) this.#enqueue(key);
      this.#tick(everyMs);
    });
  }

  #receive(object: any, deleted: boolean): void {
    const key = `${object.kind}:${nameOf(object)}`;
    if (object.metadata.namespace !== (this.#traits.namespace ?? object.metadata.namespace)) return;
    const old = this.#cache.get(key);
    this.#counts.position = Math.max(this.#counts.position, Number(object.metadata.resourceVersion));
    if (deleted) return void this.#cache.delete(key);
    this.#cache.set(key, object);
    const request = ({ metadata }: any): string => JSON.stringify([metadata.generation, metadata.annotations]);
    if (this.#traits.ignoresStatus && old && request(old) === request(object)) return;
    const isOwnBeat = this.#traits.beats && old && old.status?.beat !== object.status?.beat;
    if (old?.metadata.generation !== object.metadata.generation || !(this.#traits.onlyGenerations || isOwnBeat))
      this.#enqueue(key);
  }

  #enqueue(key: string): void {
    if (this.#waiting.has(key) || this.faults.frozen) return;
    this.#waiting.add(key);
    this.#counts.heard++;
    this.#drain();
  }

  #drain(): void {
    for (const key of this.#waiting) {
      if (!this.#alive || this.faults.jammed || this.faults.frozen || this.#running.size >= (this.#traits.workers ?? 2))
        return;
      if (this.#running.has(key)) continue;
      this.#waiting.delete(key);
      this.#running.set(key, this.#time.now);
      const object = this.#cache.get(key);
      if (object) this.#traits.begins?.(object, this.#storeOf(object));
      if (object && (object.spec.hang || object.metadata.labels?.hang || this.faults.hangOn === nameOf(object)))
        continue;
      const isNews =
        !object?.metadata.deletionTimestamp && object?.status?.observedGeneration !== object?.metadata.generation;
      this.#time.after((isNews && object.spec.workMs) || (this.#traits.workMs ?? 30), () => {
        if (!this.#alive || this.faults.frozen) return;
        if (object) (this.#traits.answers ?? this.#reconcile).call(this, object, this.#storeOf(object));
        this.#running.delete(key);
        this.#counts.finished++;
        this.#drain();
      });
    }
  }

  #storeOf(object: any): Store {
    return this.#stores.find(({ kind }) => kind === object.kind)!;
  }

  #reconcile(object: any, store: Store): void {
    const { metadata, spec, status } = object;
    const { echoes, beats, skipsWrites, renewsMs } = this.#traits;
    const name = nameOf(object);
    if (metadata.labels?.[PAUSE_LABEL] || spec.suspend || spec.size > 99 || (spec.className ?? 'mine') !== 'mine')
      return;
    if (metadata.deletionTimestamp && !spec.fail) return spec.held ? undefined : store.delete(name, { force: true });
    const now = EPOCH + this.#time.now;
    const always = {
      ...(echoes && { echo: metadata.annotations?.[NUDGE] }),
      ...(beats && { beat: stamp(this.#time.now) }),
      ...(renewsMs && !(Date.parse(status?.renewAt) > now + MINUTE) && { renewAt: stamp(this.#time.now + renewsMs) }),
    };
    const ready = (value: string): object => ({ conditions: [{ type: 'Ready', status: value }] });
    if (spec.fail) return store.setStatus(name, { ...always, ...ready('False') });
    const isNeedless = skipsWrites && status?.size === spec.size && status?.conditions[0].status === 'True';
    store.setStatus(
      name,
      isNeedless ? always : { ...always, ...ready('True'), observedGeneration: metadata.generation, size: spec.size },
    );
  }
}
