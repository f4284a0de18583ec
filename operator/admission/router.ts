import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { objectKey } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import type { Services } from '../controller/contract.ts';
import type { Cache, Resource } from '../kube/contract.ts';
import { errorMessage, hasCode } from '../kube/errors.ts';
import { MUTATING_WEBHOOKS } from '../kube/resources.ts';
import type { CertificateStore } from './certificate-store.ts';
import { caBundle } from './certificate.ts';
import { entriesFor, keepingForeignSelectors, routesIn, type Configuration } from './configuration.ts';
import type { DampRoute, PodRoute, Reachability, WebhookRoutes } from './contract.ts';
import { describeUnreachable, probe, probeEntry } from './probe.ts';
import { dampRoutes, objectsIn, podRoute, type Hook, type Route } from './route.ts';

/** How often the configuration is compared, in memory, with what it should be. */
const UPKEEP_MS = 5000;
const ANSWER_LIFETIME_MS = 10_000;
const CONFLICT_RETRIES = 4;
const REACHABLE = { reachable: true } as const;

/** The leader's hold on the MutatingWebhookConfiguration, which the chart creates empty. */
export class Router implements WebhookRoutes {
  readonly #services: Services;
  readonly #certificates: CertificateStore;
  readonly #name: string;
  readonly #cache: Cache<true>;
  readonly #firstRead = Promise.withResolvers<void>();
  readonly #inTurn = pLimit(1);
  readonly #upkeep: NodeJS.Timeout;
  /** By hook and policy. An empty list is a withdrawal that is not yet stored. */
  readonly #routes = new Map<string, Route[]>();
  #live: Configuration | undefined;
  #adopted = false;
  #lastProbe: { revision: string; at: number; answer: Reachability } | undefined;
  #lastFault: string | undefined;

  constructor(services: Services, certificates: CertificateStore) {
    this.#services = services;
    this.#certificates = certificates;
    this.#name = `${services.config.name}.${services.config.namespace}`;
    this.#cache = services.watches.cache<Configuration, true>({
      kind: MUTATING_WEBHOOKS,
      fieldSelector: `metadata.name=${this.#name}`,
      digest: (configuration) => this.#see(configuration),
      onRemove: () => (this.#live = undefined),
      onState: () => this.#firstRead.resolve(),
    });
    this.#upkeep = setInterval(() => void this.#keepUp(), UPKEEP_MS).unref();
    void this.#keepUp();
  }

  async damp(policy: WatchPolicy, routes: DampRoute[]): Promise<Reachability> {
    const key = objectKey(policy.metadata);
    const entries = routes.flatMap((route) => dampRoutes(key, route));
    return this.#declare(slotOf('damp', policy), entries);
  }

  async admitPods(policy: WatchPolicy, route: PodRoute | undefined): Promise<Reachability> {
    return this.#declare(slotOf('tune', policy), route ? [podRoute(objectKey(policy.metadata), route)] : []);
  }

  async dampedObjects(policy: WatchPolicy, resource: Resource): Promise<string[]> {
    await this.#firstRead.promise;
    return (this.#routes.get(slotOf('damp', policy)) ?? []).flatMap((route) => objectsIn(route, resource));
  }

  async reachability(): Promise<Reachability> {
    await this.#firstRead.promise;
    return this.#inTurn(() => this.#confirm(true));
  }

  close(): void {
    clearInterval(this.#upkeep);
    this.#cache.close();
    this.#live = undefined;
    this.#firstRead.resolve();
  }

  /** What an earlier leader left stays until its policy says otherwise. */
  #see(configuration: Configuration): true {
    this.#live = configuration;
    if (this.#adopted) return true;
    this.#adopted = true;
    const inherited = Map.groupBy(routesIn(configuration), ({ hook, policy }) => `${hook}/${policy}`);
    for (const [slot, routes] of inherited) {
      if (!this.#routes.has(slot)) this.#routes.set(slot, routes.filter(this.#inScope));
    }
    return true;
  }

  readonly #inScope = ({ namespaces }: Route): boolean => {
    const managed = this.#services.config.managedNamespaces;
    return managed.length === 0 || (namespaces?.every((namespace) => managed.includes(namespace)) ?? false);
  };

  async #declare(slot: string, wanted: Route[]): Promise<Reachability> {
    await this.#firstRead.promise;
    const routes = wanted.filter(this.#inScope);
    if (routes.length > 0 || this.#routes.has(slot) || !this.#adopted) this.#routes.set(slot, routes);
    let answer: Reachability = REACHABLE;
    if (routes.length > 0) answer = await this.#inTurn(() => this.#confirm(false));
    else if (this.#live && this.#routes.has(slot)) await this.#inTurn(() => this.#store(false));
    if (routes.length === wanted.length) return answer;
    return { reachable: false, reason: 'OutOfScope', message: 'the webhook is confined to managedNamespaces' };
  }

  /** Stores the routes and sees whether the API server uses them. A good answer lasts until they change. */
  async #confirm(askAgain: boolean): Promise<Reachability> {
    if (!this.#live) return this.#missing();
    const { clock, config } = this.#services;
    let answer: Reachability;
    let revision = '';
    try {
      revision = await this.#store(false);
      const known = this.#knownAnswer(revision, askAgain);
      if (known) return known;
      revision = await this.#store(true);
      answer = (await probe(this.#services, revision)) ? REACHABLE : unreachable(describeUnreachable(config));
      await this.#store(false);
    } catch (error) {
      answer = unreachable(`the webhook cannot be set up: ${errorMessage(error)}`);
    }
    this.#lastProbe = { revision, at: clock.now(), answer };
    return answer;
  }

  #knownAnswer(revision: string, askAgain: boolean): Reachability | undefined {
    const last = this.#lastProbe;
    if (!last) return undefined;
    const recent = this.#services.clock.now() - last.at < ANSWER_LIFETIME_MS;
    if (!last.answer.reachable) return recent && last.revision !== '' ? last.answer : undefined;
    return last.revision === revision && (recent || !askAgain) ? last.answer : undefined;
  }

  #missing(): Reachability {
    const state = this.#cache.state();
    const cause = state.live ? 'is missing; helm upgrade brings it back' : `cannot be read: ${state.message}`;
    return { reachable: false, reason: 'NoWebhook', message: `MutatingWebhookConfiguration ${this.#name} ${cause}` };
  }

  /** Writes the configuration if it differs, and returns the revision of its routes. */
  async #store(probing: boolean): Promise<string> {
    const { config, kube, policies } = this.#services;
    const credentials = await this.#certificates.ensure(kube);
    const { namespace, name } = config;
    const endpoint = { namespace, name, token: credentials.token, caBundle: caBundle(credentials) };
    const slots = [...this.#routes].sort(([a], [b]) => a.localeCompare(b));
    const unused = slots.filter(([, [route]]) => !route || !policies.has(route.policy));
    const entries = slots
      .filter((slot) => !unused.includes(slot))
      .flatMap(([, routes]) => entriesFor(routes, endpoint));
    const revision = hash('sha256', JSON.stringify([endpoint, entries])).slice(0, 16);
    if (probing || entries.length > 0) entries.push(probeEntry(revision, endpoint));
    await this.#write(entries);
    for (const [slot, routes] of unused) if (this.#routes.get(slot) === routes) this.#routes.delete(slot);
    return revision;
  }

  async #write(entries: NonNullable<Configuration['webhooks']>): Promise<void> {
    const { kube } = this.#services;
    for (let attempt = 0; this.#live; attempt += 1) {
      const present = this.#live.webhooks ?? [];
      const webhooks = keepingForeignSelectors(entries, present);
      if (isDeepStrictEqual(webhooks, present)) return;
      try {
        this.#live = await kube.replace(MUTATING_WEBHOOKS, { ...this.#live, webhooks });
        return;
      } catch (error) {
        if (!hasCode(error, 409) || attempt === CONFLICT_RETRIES) throw error;
        this.#live = await kube.get<Configuration>(MUTATING_WEBHOOKS, { name: this.#name });
      }
    }
  }

  /** Renews the certificate, drops the routes of policies that are gone, and repairs what others have changed. */
  async #keepUp(): Promise<void> {
    await this.#firstRead.promise;
    if (!this.#live || this.#inTurn.activeCount > 0) return;
    try {
      await this.#inTurn(() => this.#store(false));
      this.#lastFault = undefined;
    } catch (error) {
      const fault = errorMessage(error);
      if (fault !== this.#lastFault) this.#services.log.warn({ fault }, 'cannot keep the webhook up to date');
      this.#lastFault = fault;
    }
  }
}

function slotOf(hook: Hook, policy: WatchPolicy): string {
  return `${hook}/${objectKey(policy.metadata)}`;
}

function unreachable(message: string): Reachability {
  return { reachable: false, reason: 'WebhookUnreachable', message };
}
