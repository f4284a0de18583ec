import { isDeepStrictEqual } from 'node:util';
import { objectKey, type KubeObject } from '../../../api/objects.ts';
import { selectName } from '../../../api/selector.ts';
import type { Resource } from '../../../api/resources.ts';
import { sleep } from '../../runtime/sleep.ts';
import type { ListOptions, Page } from '../pages.ts';
import { Audience } from './audience.ts';
import type { WatchContext } from './context.ts';
import { brokenBy, isUnavailable, retryDelayMs } from './faults.ts';
import type { Subscription } from './subscription.ts';

/** Caches that join within this time share their lists. */
const GATHER_MS = 10;
/** With this many lists running or wanted, as at our start, newcomers wait for as long as more keep coming, within bounds. */
const CROWD = { lists: 6, roundMs: 400, rounds: 25 };
/** A list that began this recently starts again for a newcomer that needs the same one, instead of running twice. */
const REJOIN_MS = 2000;
/** Past this many namespaces, one list of everything is cheaper than one of each. */
const MAX_SEPARATE_LISTS = 32;

export type Selectors = Pick<ListOptions, 'labelSelector' | 'fieldSelector'>;

/** What one watch covers. */
export interface Scope {
  resource: Resource;
  /** Empty for all. */
  namespace: string;
  selectors: Selectors;
}

type Interest = Pick<Subscription, 'namespace' | 'name'>;

/** Splits subscriptions into groups that one list each will serve. */
export function groupLists<T extends Interest>(subscriptions: T[]): T[][] {
  const byNamespace = Map.groupBy(subscriptions, ({ namespace }) => namespace);
  const wantsAll = subscriptions.some(({ namespace, name }) => namespace === '' && name === '');
  return wantsAll || byNamespace.size > MAX_SEPARATE_LISTS ? [subscriptions] : [...byNamespace.values()];
}

/** The narrowest list that serves the whole group. */
export function narrowestList(group: Interest[]): Pick<ListOptions, 'namespace' | 'fieldSelector'> {
  const shared = (field: keyof Interest): string | undefined =>
    group.every((member) => member[field] === group[0]?.[field]) ? group[0]?.[field] || undefined : undefined;
  const name = shared('name');
  return { namespace: shared('namespace'), fieldSelector: name && selectName(name) };
}

interface Job {
  audience: Audience;
  stop: AbortController;
  /** Starting again does not move it, so newcomers cannot hold a list up for good. */
  openUntil: number;
  failures: number;
  /** Pages work wherever one long answer does not, as when the server cuts it off. */
  stream: ListOptions['stream'];
}

/** Fills the subscriptions of one feed while its watch goes on. A list that fails affects only those that it serves. */
export class Lister {
  readonly #context: WatchContext;
  readonly #scope: Scope;
  readonly #waiting = new Set<Subscription>();
  readonly #jobs = new Map<Subscription, Job>();
  readonly #reading = new Set<Job>();
  #gathering = false;

  constructor(context: WatchContext, scope: Scope) {
    this.#context = context;
    this.#scope = scope;
  }

  /** Does nothing for a subscription that is filled or being filled. */
  fill(subscription: Subscription): void {
    if (subscription.state.live || this.#jobs.has(subscription)) return;
    this.#waiting.add(subscription);
    void this.#gather();
  }

  async #gather(): Promise<void> {
    if (this.#gathering || this.#waiting.size === 0) return;
    this.#gathering = true;
    await sleep(GATHER_MS);
    const wanted = new Set(this.#waiting.values().map(({ namespace }) => namespace));
    let rounds = this.#reading.size + wanted.size >= CROWD.lists ? CROWD.rounds : 0;
    for (let gathered = 0; rounds-- > 0 && this.#waiting.size > gathered;) {
      gathered = this.#waiting.size;
      await sleep(CROWD.roundMs);
    }
    this.#startJobs();
  }

  cancel(subscription: Subscription): void {
    this.#waiting.delete(subscription);
    const job = this.#jobs.get(subscription);
    this.#jobs.delete(subscription);
    job?.audience.delete(subscription);
    if (job?.audience.all.size === 0) job.stop.abort();
  }

  #startJobs(): void {
    const groups = groupLists([...this.#waiting]);
    this.#waiting.clear();
    this.#gathering = false;
    const now = this.#context.clock.now();
    for (const group of groups) {
      const same = [...this.#reading].find(
        ({ audience, stop }) =>
          !stop.signal.aborted && isDeepStrictEqual(narrowestList([...audience.all]), narrowestList(group)),
      );
      // Latecomers share the next list, or a tenant could have a large one read once for each of its policies.
      if (same && now >= same.openUntil) {
        for (const subscription of group) this.#waiting.add(subscription);
        continue;
      }
      const earlier = [...(same?.audience.all ?? [])];
      for (const subscription of earlier) this.cancel(subscription);
      this.#start([...earlier, ...group], {
        failures: 0,
        stream: 'List',
        openUntil: same?.openUntil ?? now + REJOIN_MS,
      });
    }
  }

  #start(group: Subscription[], attempt: Omit<Job, 'audience' | 'stop'>): void {
    const job = { audience: new Audience(group), stop: new AbortController(), ...attempt };
    for (const subscription of group) this.#jobs.set(subscription, job);
    void this.#run(job);
  }

  async #run(job: Job): Promise<void> {
    const { failures } = job;
    const { all } = job.audience;
    try {
      this.#reading.add(job);
      await this.#list(job).finally(() => {
        this.#reading.delete(job);
        void this.#gather();
      });
      for (const subscription of all) {
        this.#jobs.delete(subscription);
        subscription.endList(this.#context.clock.now());
      }
    } catch (error) {
      const broken = brokenBy(error);
      const facts = { kind: this.#scope.resource.kind, ...narrowestList([...all]), error: broken.message };
      if (all.size > 0 && failures === 0) this.#context.log.warn(facts, 'list failed');
      for (const subscription of all) subscription.settle(broken);
      await sleep(retryDelayMs(error, failures + 1, this.#context.timing.retryCapMs), job.stop.signal);
      // An object that cannot be read must hold up only its own namespace, so each then tries alone.
      const asBefore = isUnavailable(error);
      const next = { failures: failures + 1, stream: asBefore ? job.stream : 'Pages', openUntil: -Infinity };
      for (const group of Map.groupBy(all, ({ namespace }) => asBefore || namespace).values()) this.#start(group, next);
    }
  }

  async #list({ audience, stop: { signal }, stream }: Job): Promise<void> {
    const { resource, selectors } = this.#scope;
    const { namespace, fieldSelector: byName } = narrowestList([...audience.all]);
    const fieldSelector = [selectors.fieldSelector, byName].filter(Boolean).join(',');
    const options = { ...selectors, namespace, fieldSelector, metadataOnly: !audience.needsBody(), stream, signal };
    const pages = this.#context.kube.pages(resource, options)[Symbol.asyncIterator]();
    for (const subscription of audience.all) subscription.beginList();
    let version = '';
    // A turn covers a whole answer, so that few are open at once.
    const readPage = async (): Promise<boolean> => {
      for (;;) {
        const { done, value: page } = await pages.next();
        if (done) return false;
        deliver(page, audience, version);
        version = page.resourceVersion;
        // A list that waits for its next turn still refers to this page, and hundreds may be waiting.
        page.items.length = 0;
        if (!page.midway) return true;
      }
    };
    while (await this.#context.pageTurn(readPage));
  }
}

function deliver({ items, resourceVersion }: Page<KubeObject>, audience: Audience, known: string): void {
  if (resourceVersion !== known) for (const subscription of audience.all) subscription.listedAt(resourceVersion);
  for (const object of items) {
    const key = objectKey(object.metadata);
    audience.visit(object.metadata, (subscription) => subscription.onListed(key, object));
  }
}
