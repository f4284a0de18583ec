import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { objectKey } from '../../api/objects.ts';
import { selectName } from '../../api/selector.ts';
import { compareText } from '../../api/order.ts';
import type { WatchPolicy } from '../../api/policy.ts';
import { MUTATING_WEBHOOKS, resourcePath, type Resource } from '../../api/resources.ts';
import { isManaged } from '../../model/reach.ts';
import type { Monotonic } from '../../model/time.ts';
import { errorMessage, hasCode } from '../kube/errors.ts';
import type { Cache } from '../kube/watch/cache.ts';
import type { Platform } from '../platform.ts';
import type { CertificateStore } from './certificate-store.ts';
import { caBundle } from './certificate.ts';
import { entriesFor, keepingForeignSelectors, routesIn, type Configuration, type Endpoint } from './configuration.ts';
import { describeUnreachable, probe, probeEntry, type Reachability } from './probe.ts';
import { loopRoutes, podRoute, subjectsIn, type Hook, type LoopRoute, type PodRoute, type Route } from './route.ts';
import pLimit from 'p-limit';

/** How often the configuration is compared, in memory, with what it should be. */
const UPKEEP_MS = 5000;
const ANSWER_LIFETIME_MS = 10_000;
const FENCE_ANSWER_LIFETIME_MS = 60_000;
const CONFLICT_RETRIES = 4;
/** Over all routes. A configuration too large to store would cost every policy its routes. */
const MAX_EXPRESSION_LENGTH = 500_000;
const REACHABLE: Reachability = { reachable: true };
const FULL: Reachability = {
  reachable: false,
  reason: 'OutOfScope',
  message: 'the webhook has no room for more objects',
};

/**
 * What the webhook matches. Routes live in the MutatingWebhookConfiguration, so they outlast a failover until their
 * policy declares otherwise or is gone. Declaring what is already in force costs no request, so do it on each reconcile.
 * A declaration resolves once the API server uses it, or with the reason why it does not; the route then stays
 * declared, and asking again later gives a fresh answer. A withdrawal throws if it cannot be stored.
 */
export interface WebhookRoutes {
  /** Replaces the policy's damping and throttling routes. An empty list withdraws them. */
  holdLoops(policy: WatchPolicy, routes: LoopRoute[]): Promise<Reachability>;
  /** Whether the chart's admission policy lets us store this route. Ask first: one that it refuses would block all. */
  mayRoute(policy: WatchPolicy, route: LoopRoute): Promise<boolean>;
  /** Replaces the policy's pod route. Undefined withdraws it. */
  admitPods(policy: WatchPolicy, route: PodRoute | undefined): Promise<Reachability>;
  /** What is being damped or throttled for this policy, perhaps since an earlier leader. */
  heldSubjects(policy: WatchPolicy, hook: LoopRoute['hook'], resource: Resource): Promise<string[]>;
  /** Tries a dry-run request through the API server, unless one was tried in the last few seconds. */
  reachability(): Promise<Reachability>;
}

/** The leader's hold on the MutatingWebhookConfiguration, which the chart creates empty. */
export class Router implements WebhookRoutes {
  readonly #platform: Platform;
  readonly #certificates: CertificateStore;
  readonly #name: string;
  readonly #cache: Cache<true>;
  readonly #firstRead = Promise.withResolvers<void>();
  readonly #inTurn = pLimit(1);
  readonly #upkeep: NodeJS.Timeout;
  /** By `slotOf`. */
  readonly #routes = new Map<string, Route[]>();
  readonly #unstored = new Set<string>();
  /** Of the routes that were last stored. */
  #revision = '';
  #live: Configuration | undefined;
  #adopted = false;
  readonly #fenceAnswers = new Map<string, { allowed: boolean; at: Monotonic }>();
  #lastProbe: { revision: string; at: Monotonic; answer: Reachability } | undefined;
  #lastFault: string | undefined;

  constructor(platform: Platform, certificates: CertificateStore) {
    this.#platform = platform;
    this.#certificates = certificates;
    this.#name = `${platform.config.name}.${platform.config.namespace}`;
    this.#cache = platform.watches.cache<Configuration, true>({
      kind: MUTATING_WEBHOOKS,
      fieldSelector: selectName(this.#name),
      digest: (configuration) => this.#see(configuration),
      onRemove: () => (this.#live = undefined),
      onState: () => this.#firstRead.resolve(),
    });
    this.#upkeep = setInterval(() => void this.#keepUp(), UPKEEP_MS).unref();
    void this.#keepUp();
  }

  async holdLoops(policy: WatchPolicy, routes: LoopRoute[]): Promise<Reachability> {
    const key = objectKey(policy.metadata);
    const entries = routes.flatMap((route) => loopRoutes(key, route));
    return this.#declare(slotOf('damp', key), entries);
  }

  async mayRoute(policy: WatchPolicy, route: LoopRoute): Promise<boolean> {
    const { clock, kube } = this.#platform;
    const kind = `${route.hook}/${route.resource.apiVersion}/${route.resource.plural}`;
    const known = this.#fenceAnswers.get(kind);
    if (known && clock.now() - known.at < FENCE_ANSWER_LIFETIME_MS) return known.allowed;
    const trial = loopRoutes(objectKey(policy.metadata), route).filter(this.#inScope).slice(0, 1);
    await this.#inherited();
    // Declaring it stores nothing either, and says why.
    if (!this.#live || trial.length === 0) return true;
    const webhooks = entriesFor(trial, await this.#endpoint());
    const path = resourcePath(MUTATING_WEBHOOKS, { name: this.#name });
    const allowed = await this.#inTurn(async () => {
      const live = await kube.get(MUTATING_WEBHOOKS, { name: this.#name });
      await kube.request('PUT', path, { query: { dryRun: 'All' }, body: { ...live, webhooks } });
    }).then(
      () => true,
      (error: unknown) => (hasCode(error, 403, 422) ? false : Promise.reject(error)),
    );
    this.#fenceAnswers.set(kind, { allowed, at: clock.now() });
    return allowed;
  }

  async admitPods(policy: WatchPolicy, route: PodRoute | undefined): Promise<Reachability> {
    const key = objectKey(policy.metadata);
    return this.#declare(slotOf('tune', key), route ? [podRoute(key, route)] : []);
  }

  async heldSubjects(policy: WatchPolicy, hook: LoopRoute['hook'], resource: Resource): Promise<string[]> {
    await this.#inherited();
    const routes = this.#routes.get(slotOf('damp', objectKey(policy.metadata))) ?? [];
    return routes.flatMap((route) => (route.hook === hook ? subjectsIn(route, resource) : []));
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
    const inherited = Map.groupBy(routesIn(configuration), ({ hook, policy }) => slotOf(hook, policy));
    for (const [slot, routes] of inherited) {
      if (!this.#routes.has(slot)) this.#routes.set(slot, routes.filter(this.#inScope));
    }
    return true;
  }

  readonly #inScope = ({ namespaces }: Route): boolean => {
    // A cluster-scoped kind is in no managed namespace.
    return (namespaces ?? ['']).every((namespace) => isManaged(this.#platform.config, namespace));
  };

  /** Until the configuration has been read, we cannot tell what an earlier leader left in it. */
  async #inherited(): Promise<void> {
    await this.#firstRead.promise;
    const state = this.#cache.state();
    if (this.#adopted || state.live || state.fault === 'Forbidden') return;
    throw new Error(`MutatingWebhookConfiguration ${this.#name} cannot be read yet (${state.fault})`);
  }

  async #declare(slot: string, wanted: Route[]): Promise<Reachability> {
    await this.#inherited();
    const routes = wanted.filter(this.#inScope);
    if (!isDeepStrictEqual(routes, this.#routes.get(slot) ?? [])) {
      if (!this.#hasRoom(slot, routes)) return FULL;
      this.#routes.set(slot, routes);
      this.#unstored.add(slot);
    }
    let answer: Reachability = REACHABLE;
    if (routes.length > 0) {
      const known = this.#live && !this.#unstored.has(slot) ? this.#knownAnswer(this.#revision, false) : undefined;
      answer = known ?? (await this.#inTurn(() => this.#confirm(false)));
    } else if (this.#live && this.#unstored.has(slot)) {
      await this.#inTurn(() => this.#store(false));
    }
    if (routes.length === wanted.length) return answer;
    return { reachable: false, reason: 'OutOfScope', message: 'the webhook is confined to managedNamespaces' };
  }

  #hasRoom(slot: string, routes: Route[]): boolean {
    const others = [...this.#routes].flatMap(([other, theirs]) => (other === slot ? [] : theirs));
    const needed = expressionLength(routes);
    return needed === 0 || needed + expressionLength(others) <= MAX_EXPRESSION_LENGTH;
  }

  /** Stores the routes and sees whether the API server uses them. A good answer lasts until they change. */
  async #confirm(askAgain: boolean): Promise<Reachability> {
    if (!this.#live) return this.#missing();
    const { clock, config } = this.#platform;
    let answer: Reachability;
    let revision = '';
    try {
      revision = await this.#store(false);
      const known = this.#knownAnswer(revision, askAgain);
      if (known) return known;
      revision = await this.#store(true);
      answer = (await probe(this.#platform, revision)) ? REACHABLE : unreachable(describeUnreachable(config));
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
    const recent = this.#platform.clock.now() - last.at < ANSWER_LIFETIME_MS;
    if (!last.answer.reachable) return recent && last.revision !== '' ? last.answer : undefined;
    return last.revision === revision && (recent || !askAgain) ? last.answer : undefined;
  }

  #missing(): Reachability {
    const state = this.#cache.state();
    const cause = state.live ? 'is missing; helm upgrade brings it back' : `cannot be read: ${state.message}`;
    return { reachable: false, reason: 'NoWebhook', message: `MutatingWebhookConfiguration ${this.#name} ${cause}` };
  }

  async #endpoint(): Promise<Endpoint> {
    const { config, kube } = this.#platform;
    const credentials = await this.#certificates.ensure(kube);
    return {
      namespace: config.namespace,
      name: config.name,
      token: credentials.token,
      caBundle: caBundle(credentials),
    };
  }

  /** Writes the configuration if it differs, and returns the revision of its routes. */
  async #store(probing: boolean): Promise<string> {
    const { policies } = this.#platform;
    const endpoint = await this.#endpoint();
    const slots = [...this.#routes].sort(([a], [b]) => compareText(a, b));
    const isUsed = ([route]: Route[]): boolean => route !== undefined && policies.has(route.policy);
    const entries = slots.flatMap(([, routes]) => (isUsed(routes) ? entriesFor(routes, endpoint) : []));
    const revision = hash('sha256', JSON.stringify([endpoint, entries])).slice(0, 16);
    if (probing || entries.length > 0) entries.push(probeEntry(revision, endpoint));
    await this.#write(entries);
    // A slot that was declared anew during the write is still to be stored.
    for (const [slot, routes] of slots.filter(([slot, routes]) => this.#routes.get(slot) === routes)) {
      this.#unstored.delete(slot);
      if (!isUsed(routes)) this.#routes.delete(slot);
    }
    if (revision !== this.#revision && this.#lastProbe?.answer.reachable) this.#lastProbe = undefined;
    return (this.#revision = revision);
  }

  async #write(entries: NonNullable<Configuration['webhooks']>): Promise<void> {
    const { kube } = this.#platform;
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
      if (fault !== this.#lastFault) this.#platform.log.warn({ fault }, 'cannot keep the webhook up to date');
      this.#lastFault = fault;
    }
  }
}

/** A policy declares its damping and throttling routes together. */
function slotOf(hook: Hook, policy: string): string {
  return `${hook === 'tune' ? 'pods' : 'loops'}/${policy}`;
}

function expressionLength(routes: Route[]): number {
  return routes.flatMap((route) => route.matchConditions).reduce((sum, { expression }) => sum + expression.length, 0);
}

function unreachable(message: string): Reachability {
  return { reachable: false, reason: 'WebhookUnreachable', message };
}
