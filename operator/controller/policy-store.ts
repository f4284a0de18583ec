// The policies that this release serves, and which policy has the right to each target.
import { API_VERSION } from '../api/names.ts';
import { objectKey } from '../api/objects.ts';
import { targetId, targetOf, type WatchPolicy } from '../api/policy.ts';
import type { Cache, Watches } from '../kube/contract.ts';
import { POLICIES } from '../kube/resources.ts';
import { withoutManagedFields } from '../observe/target.ts';

interface Claim {
  name: string;
  target: string;
  created: string;
}

export class PolicyStore {
  readonly #policies: Cache<WatchPolicy>;
  /** Of every release, so that two shards never act on one target. */
  readonly #claims: Cache<Claim>;
  readonly #claimsByTarget = new Map<string, Map<string, Claim>>();
  readonly #listeners = new Set<(key: string) => void>();

  constructor(watches: Watches, labelSelector: string | undefined) {
    const onState = (): void => {
      for (const key of this.items.keys()) this.#changed(key);
    };
    this.#policies = watches.cache<WatchPolicy, WatchPolicy>({
      kind: POLICIES,
      labelSelector,
      digest: (policy) => {
        this.#changed(objectKey(policy.metadata));
        const { annotations: _lastApplied, ...metadata } = withoutManagedFields(policy).metadata;
        return { ...policy, apiVersion: API_VERSION, kind: POLICIES.kind, metadata };
      },
      onRemove: (key) => this.#changed(key),
      onState,
    });
    this.#claims = watches.cache<WatchPolicy, Claim>({
      kind: POLICIES,
      digest: (policy, previous) => {
        const { name, creationTimestamp: created = '' } = policy.metadata;
        const claim = { name, created, target: targetId(targetOf(policy)) };
        if (previous?.created === created && previous.target === claim.target) return previous;
        if (previous) this.#setClaim(objectKey(policy.metadata), previous.target, undefined);
        this.#setClaim(objectKey(policy.metadata), claim.target, claim);
        return claim;
      },
      onRemove: (key, { target }) => this.#setClaim(key, target, undefined),
      onState,
    });
  }

  get items(): ReadonlyMap<string, WatchPolicy> {
    return this.#policies.items;
  }

  /** Hears the key of each policy that needs a look, until the returned function is called. */
  listen(listener: (key: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  live(): boolean {
    return this.#policies.state().live && this.#claims.state().live;
  }

  /** The name of an older policy on the same target. */
  supersededBy(policy: WatchPolicy): string | undefined {
    const claims = [...(this.#claimsByTarget.get(targetId(targetOf(policy)))?.values() ?? [])];
    const [oldest] = claims.sort((a, b) => a.created.localeCompare(b.created) || a.name.localeCompare(b.name));
    return oldest?.name === policy.metadata.name ? undefined : oldest?.name;
  }

  #changed(key: string): void {
    for (const listener of this.#listeners) listener(key);
  }

  #setClaim(key: string, target: string, claim: Claim | undefined): void {
    const claims = this.#claimsByTarget.get(target) ?? new Map<string, Claim>();
    if (claim) claims.set(key, claim);
    else claims.delete(key);
    if (claims.size > 0) this.#claimsByTarget.set(target, claims);
    else this.#claimsByTarget.delete(target);
    for (const rival of claims.keys()) this.#changed(rival);
  }
}
