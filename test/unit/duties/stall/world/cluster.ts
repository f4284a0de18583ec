// A clock that jumps from event to event, and objects whose managedFields are kept as an API server keeps them.
export const SECOND = 1000;
export const MINUTE = 60_000;
export const EPOCH = Date.parse('2030-01-01T00:00:00Z');
const stamps: string[] = [];
export const stamp = (now: number): string =>
  (stamps[Math.floor(now / SECOND)] ??= new Date(EPOCH + now - (now % SECOND)).toISOString());

export class Timeline {
  now = 10 * MINUTE;
  /** The next is last. */
  #events: { at: number; run: () => void }[] = [];

  after(ms: number, run: () => void): void {
    const at = this.now + Math.max(0, ms);
    this.#events.splice(this.#events.findLastIndex((event) => event.at > at) + 1, 0, { at, run });
  }

  pass(ms: number): void {
    const end = this.now + ms;
    while ((this.#events.at(-1)?.at ?? Infinity) <= end) {
      const event = this.#events.pop()!;
      this.now = event.at;
      event.run();
    }
    this.now = end;
  }
}

export type Listener = (object: any, deleted: boolean) => void;

export class Store {
  readonly objects = new Map<string, any>();
  readonly listeners = new Set<Listener>();
  readonly kind: string;
  readonly time: Timeline;
  readonly #defaultStatus: object | undefined;
  /** The controller's field manager. */
  readonly #controller: string;
  #version = 1;

  constructor(time: Timeline, kind: string, defaultStatus?: object, controller = 'controller') {
    this.#controller = controller;
    this.time = time;
    this.kind = kind;
    this.#defaultStatus = defaultStatus;
  }

  /** Creates an object or merges into its spec. A name may be `namespace/name`. */
  edit(name: string, spec: object, metadata: object = {}): void {
    const [namespace, own] = name.includes('/') ? name.split('/') : ['ns', name];
    const born = {
      name: own,
      namespace,
      uid: `${name}-${this.#version}`,
      generation: 0,
      creationTimestamp: stamp(this.time.now),
    };
    const old = this.objects.get(name) ?? { metadata: { ...born, managedFields: [] }, status: this.#defaultStatus };
    const changed = {
      ...old,
      spec: { ...old.spec, ...spec },
      metadata: { ...old.metadata, ...metadata, generation: old.metadata.generation + 1 },
    };
    this.#write(name, changed, { manager: 'person', fieldsV1: { 'f:spec': {} } });
  }

  mark(name: string, field: 'labels' | 'annotations', values: object, manager = 'labeller'): void {
    const old = this.objects.get(name);
    const metadata = { ...old.metadata, [field]: { ...old.metadata[field], ...values } };
    this.#write(name, { ...old, metadata }, { manager, fieldsV1: { 'f:metadata': { [`f:${field}`]: {} } } });
  }

  setStatus(name: string, status: object, manager = this.#controller): void {
    const old = this.objects.get(name);
    const merged = { ...old?.status, ...status };
    if (!old || JSON.stringify(merged) === JSON.stringify(old.status)) return;
    this.#write(name, { ...old, status: merged }, { manager, subresource: 'status', fieldsV1: { 'f:status': {} } });
  }

  delete(name: string, { force = false } = {}): void {
    const old = this.objects.get(name);
    if (!old) return;
    if (force || !old.metadata.finalizers) {
      this.objects.delete(name);
      for (const listener of this.listeners) listener(old, true);
      return;
    }
    const metadata = {
      ...old.metadata,
      deletionTimestamp: stamp(this.time.now),
      generation: old.metadata.generation + 1,
    };
    this.#write(name, { ...old, metadata });
  }

  #write(name: string, object: any, writer?: { manager: string; [field: string]: unknown }): void {
    const { managedFields } = object.metadata;
    const entries = writer
      ? [
          ...managedFields.filter((entry: any) => entry.manager !== writer.manager),
          { ...writer, time: stamp(this.time.now) },
        ]
      : managedFields;
    const stored = {
      ...object,
      kind: this.kind,
      metadata: { ...object.metadata, managedFields: entries, resourceVersion: String(++this.#version) },
    };
    this.objects.set(name, stored);
    for (const listener of this.listeners) listener(stored, false);
  }
}

export function nameOf({ metadata }: any): string {
  return metadata.namespace === 'ns' ? metadata.name : `${metadata.namespace}/${metadata.name}`;
}
