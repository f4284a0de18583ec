import { setTimeout as sleep } from 'node:timers/promises';
import { follow, ownNamespace, type Resource } from './client.ts';
import { settings, state } from './process.ts';
import { isLeftAlone, OWNED_LABEL, reconcile, writeStatus } from './reconcile.ts';
import { pluralOf, type PuppetKind } from './settings.ts';
import { readyCondition } from './status.ts';

const keyOf = (namespace: string, name: string): string => `${namespace}/${name}`;
const logError = (error: Error): void => console.error(`Reconciler error: ${error.message}`);

/** The cache, queue and workers of one kind. As in client-go, an object is never reconciled twice at once. */
export class Controller {
  readonly kind: PuppetKind;
  readonly queued = new Set<string>();
  /** When each running reconcile began. */
  readonly running = new Map<string, number>();
  added = 0;
  finished = 0;
  readonly #cache = new Map<string, Resource>();

  constructor(kind: PuppetKind) {
    this.kind = kind;
  }

  start(): void {
    const { kind, heartbeatMs, ownsDeployment } = this.kind;
    const scope = settings.allNamespaces ? '' : `/namespaces/${ownNamespace}`;
    const path = `/apis/${settings.group}/v1${scope}/${pluralOf(kind)}`;
    void follow({ kind, path, selector: settings.selector }, (type, object) => this.#receive(type, object));
    if (heartbeatMs) setInterval(() => this.#beat(), heartbeatMs);
    if (!ownsDeployment) return;
    const owned = { kind: 'Deployment', path: `/apis/apps/v1${scope}/deployments`, selector: OWNED_LABEL };
    void follow(owned, (type, deployment) => type === 'MODIFIED' && this.#mirror(deployment));
  }

  drain(): void {
    if (settings.jammed || !state.leading) return;
    for (const key of this.queued) {
      if (this.running.size >= (this.kind.workers ?? Infinity)) return;
      if (!this.running.has(key)) void this.#work(key);
    }
  }

  #misses(name: string): boolean {
    const { deaf, drop } = settings;
    settings.drop = drop?.filter((other) => other !== name);
    return deaf === true || (Array.isArray(deaf) && deaf.includes(this.kind.kind)) || Boolean(drop?.includes(name));
  }

  #receive(type: string, object: Resource): void {
    const { namespace, name } = object.metadata;
    if (this.#misses(name)) return;
    const key = keyOf(namespace, name);
    if (type === 'DELETED') return void this.#cache.delete(key);
    this.#cache.set(key, object);
    this.queued.add(key);
    this.added++;
    this.drain();
  }

  async #work(key: string): Promise<void> {
    this.queued.delete(key);
    const object = this.#cache.get(key);
    if (!object) return;
    const { name, generation } = object.metadata;
    this.running.set(key, Date.now());
    console.log(`reconciling ${object.kind} ${key} at generation ${generation}`);
    try {
      await reconcile(this.kind, object);
    } catch (error) {
      logError(error as Error);
      await sleep(500);
      this.queued.add(key);
    }
    this.running.delete(key);
    this.finished++;
    state.reconciles[name] = (state.reconciles[name] ?? 0) + 1;
    this.drain();
  }

  #beat(): void {
    if (settings.jammed || !state.leading) return;
    for (const [key, object] of this.#cache) {
      if (this.running.has(key) || isLeftAlone(object)) continue;
      writeStatus(this.kind, object, { reconciledAt: new Date().toISOString() }).catch(logError);
    }
  }

  #mirror({ metadata, status }: Resource): void {
    const owner = this.#cache.get(keyOf(metadata.namespace, metadata.name));
    const available = status?.conditions?.find((condition) => condition.type === 'Available');
    if (!owner || !available || settings.deaf === true) return;
    const ready = readyCondition(owner, available.status === 'True', available.reason, available.message);
    writeStatus(this.kind, owner, { conditions: [ready] }).catch(logError);
  }
}
