// The policies that this release serves, and which policy has the right to each target.
import { isDeepStrictEqual } from 'node:util';
import { CLUSTER_POLICY_LABEL } from '../api/cluster-policy-schema.ts';
import { API_VERSION } from '../api/names.ts';
import { objectKey, splitKey } from '../api/objects.ts';
import { byAge, targetId, targetOf, type WatchPolicy } from '../api/policy.ts';
import { POLICIES } from '../api/resources.ts';
import { withoutManagedFields } from '../model/managed-fields.ts';
import type { Config } from '../platform/config.ts';
import type { Kube } from '../platform/kube/client.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { Watches } from '../platform/kube/watches.ts';
import type { Problem } from '../target/problems.ts';
import { PolicyQuota } from './policy-quota.ts';

type Scope = Pick<Config, 'managedNamespaces' | 'policySelector'>;

interface Contender {
  name: string;
  target: string;
  creationTimestamp: string | undefined;
  generated: boolean;
  deleting: boolean;
}

export class PolicyStore {
  readonly #policies = new Map<string, WatchPolicy>();
  readonly #quota = new PolicyQuota((key) => this.#changed(key));
  /** By managed namespace; the empty one is the whole cluster. */
  readonly #caches = new Map<string, [policies: Cache<true>, claims: Cache<Contender>]>();
  /** Of every release, so that two shards never act on one target. */
  readonly #claimsByTarget = new Map<string, Map<string, Contender>>();
  readonly #listeners = new Set<(key: string) => void>();

  constructor(watches: Watches, { managedNamespaces, policySelector }: Scope) {
    for (const namespace of managedNamespaces.length > 0 ? managedNamespaces : ['']) {
      const shared = { kind: POLICIES, namespaces: [namespace], onState: () => this.#allChanged() };
      const policies = watches.cache<WatchPolicy, true>({
        ...shared,
        labelSelector: policySelector,
        digest: (policy) => this.#seePolicy(policy),
        onRemove: (key) => {
          this.#policies.delete(key);
          this.#quota.remove(key);
          this.#changed(key);
        },
      });
      const claims = watches.cache<WatchPolicy, Contender>({
        ...shared,
        digest: (policy, previous) => this.#seeClaim(policy, previous),
        onRemove: (key, { target }) => {
          this.#setClaim(key, target, undefined);
          this.#changed(key);
        },
      });
      this.#caches.set(namespace, [policies, claims]);
    }
  }

  /** Those that are within their namespace's quota. */
  get items(): ReadonlyMap<string, WatchPolicy> {
    return this.#policies;
  }

  keys(): string[] {
    return [...this.#policies.keys(), ...this.#quota.refused.keys()];
  }

  /** Of a policy over the quota, only what is needed to say so. */
  get(key: string): WatchPolicy | undefined {
    return this.#policies.get(key) ?? this.#quota.refused.get(key)?.stub;
  }

  /** Takes in a policy that was over the quota, if there is room now. */
  async reconsider(key: string, kube: Kube): Promise<void> {
    if (!this.#quota.hasRoomFor(key)) return;
    const live = await kube.get<WatchPolicy>(POLICIES, splitKey(key));
    // Any other version comes through the watch.
    if (live && live.metadata.resourceVersion === this.get(key)?.metadata.resourceVersion) this.#seePolicy(live);
  }

  /** Hears the key of each policy that needs a look, until the returned function is called. */
  listen(listener: (key: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Deleting a managed namespace takes our Role with it, which must not stop the policies in the others. */
  live(): boolean {
    const states = [...this.#caches.values()].flat().map((cache) => cache.state());
    return states.some(({ live }) => live) && states.every((state) => state.live || state.fault === 'Forbidden');
  }

  /** Whether we see this policy, and its rivals, as they now are. */
  isCurrent(key: string): boolean {
    return this.#cachesOf(key)?.every((cache) => cache.state().live) ?? false;
  }

  /** No release has this policy. */
  isGone(key: string): boolean {
    return this.isCurrent(key) && !this.#cachesOf(key)?.some(({ items }) => items.has(key));
  }

  /** Why this policy may not run: an older one has its target, or its namespace has too many. */
  obstacle(policy: WatchPolicy): Problem | undefined {
    const claims = [...(this.#claimsByTarget.get(targetId(targetOf(policy)))?.values() ?? [])];
    const [oldest] = claims.sort(byAge);
    const own = claims.find(({ name }) => name === policy.metadata.name);
    if (!oldest || oldest === own) return this.#quota.problemOf(objectKey(policy.metadata));
    // That one is about to go, and a GitOps tool would take Superseded for a failure.
    if (oldest.deleting || (oldest.generated && !own?.generated))
      return { reason: 'Starting', message: `Taking over from the policy ${oldest.name}.` };
    const message = `The older policy ${oldest.name} has the same target. Merge the two, or delete one.`;
    return { reason: 'Superseded', message };
  }

  #cachesOf(key: string): Cache<unknown>[] | undefined {
    return this.#caches.get('') ?? this.#caches.get(splitKey(key).namespace ?? '');
  }

  #seePolicy(policy: WatchPolicy): true {
    const key = objectKey(policy.metadata);
    const { annotations: _lastApplied, ...metadata } = withoutManagedFields(policy).metadata;
    const kept = { ...policy, apiVersion: API_VERSION, kind: POLICIES.kind, metadata };
    if (this.#quota.admit(key, kept)) this.#policies.set(key, kept);
    else this.#policies.delete(key);
    this.#changed(key);
    return true;
  }

  #seeClaim(policy: WatchPolicy, previous: Contender | undefined): Contender {
    const { name, creationTimestamp } = policy.metadata;
    const claim = {
      name,
      creationTimestamp,
      target: targetId(targetOf(policy)),
      generated: policy.metadata.labels?.[CLUSTER_POLICY_LABEL] !== undefined,
      deleting: policy.metadata.deletionTimestamp !== undefined,
    };
    if (previous && isDeepStrictEqual(previous, claim)) return previous;
    if (previous) this.#setClaim(objectKey(policy.metadata), previous.target, undefined);
    this.#setClaim(objectKey(policy.metadata), claim.target, claim);
    return claim;
  }

  #allChanged(): void {
    for (const key of this.keys()) this.#changed(key);
  }

  #changed(key: string): void {
    for (const listener of this.#listeners) listener(key);
  }

  #setClaim(key: string, target: string, claim: Contender | undefined): void {
    const claims = this.#claimsByTarget.getOrInsert(target, new Map());
    if (claim) claims.set(key, claim);
    else claims.delete(key);
    if (claims.size === 0) this.#claimsByTarget.delete(target);
    for (const rival of claims.keys()) this.#changed(rival);
  }
}
