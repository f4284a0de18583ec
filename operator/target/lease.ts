// Finds and follows a target's leader Lease.
import { objectKey, splitKey, type Lease, type Pod } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import type { Profile } from '../api/profile-schema.ts';
import { LEASES } from '../api/resources.ts';
import { digestLease, holderAmong, type LeaseDigest } from '../model/lease.ts';
import { mayReadIn, type ReleaseReach } from '../model/reach.ts';
import { accessTo } from '../model/rights.ts';
import type { TargetLease } from '../model/target.ts';
import type { Config } from '../platform/config.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { WatchState } from '../platform/kube/watch/faults.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import type { TargetAccess } from './access.ts';

/** A Lease with a longer holderIdentity is no election, and is skipped to bound our memory. */
const MAX_IDENTITY = 1024;

type LeasePlatform = Pick<Platform, 'watches' | 'clock'> & { config: ReleaseReach & Pick<Config, 'namespaceScoped'> };
type Access = Pick<TargetAccess, 'may'>;

export class LeaseObserver {
  /** The Lease that the policy or profile names is the target's to use, and not ours to read. */
  hidden = false;
  readonly #platform: LeasePlatform;
  readonly #wake: Wake;
  readonly #own: Cache<LeaseDigest>;
  /** The one named Lease in another namespace, for as long as the target may get it. */
  #elsewhere: { key: string; cache: Cache<LeaseDigest> } | undefined;
  /** The Lease that one of the pods was last seen holding. It outlasts the Lease's release. */
  #held: { key: string; podUid: string | undefined } | undefined;
  #state: WatchState | undefined;

  constructor(platform: LeasePlatform, wake: Wake, namespace: string) {
    this.#platform = platform;
    this.#wake = wake;
    this.#own = this.#watch(namespace);
  }

  /** Of the watch that the last `observe` used. */
  state(): WatchState | undefined {
    return this.#state;
  }

  async observe(
    policy: Pick<WatchPolicy, 'spec' | 'status'> & { metadata: { namespace: string } },
    profile: Profile,
    pods: Pod[],
    access: Access,
  ): Promise<TargetLease | undefined> {
    const own = policy.metadata.namespace;
    const declared = policy.spec.target.lease;
    const reference = declared ?? profile.lease;
    const place = reference && { namespace: reference.namespace ?? own, name: reference.name };
    await this.#followElsewhere(place?.namespace === own ? undefined : place, access);
    const caches = this.#elsewhere ? [this.#own, this.#elsewhere.cache] : [this.#own];
    const states = caches.map((cache) => cache.state());
    this.#state = states.find((state) => !state.live) ?? states.at(-1);
    const leases = new Map(caches.flatMap((cache) => [...cache.items]));

    const named = place && objectKey(place);
    const holderOf = (key: string): Pod | undefined => {
      const lease = leases.get(key);
      return lease && holderAmong(pods, lease, key === named);
    };
    const held = (declared ? [named ?? ''] : [...leases.keys()]).filter(
      (key) => leases.get(key)?.renews && holderOf(key),
    );
    // Several at once are shards or locks, and none of them is the election.
    const current = held.length === 1 ? held[0] : held.find((key) => key === named);
    if (current) this.#held = { key: current, podUid: holderOf(current)?.metadata.uid };
    else if (held.length > 1) this.#held = undefined;

    const key = declared ? named : (this.#held?.key ?? (held.length === 0 ? policy.status?.target?.lease : undefined));
    const digest = key === undefined ? undefined : leases.get(key);
    if (key === undefined || !digest) return undefined;
    // A released Lease names nobody, so after a failover only the status says whose it was.
    const recorded = policy.status?.target?.lease === key ? policy.status.target.leaseHolder : undefined;
    const lastUid = this.#held?.key === key ? this.#held.podUid : recorded;
    const lastHolder = pods.find(({ metadata }) => metadata.uid === lastUid)?.metadata.name;
    const { identity: _identity, renews: _renews, heldByOtherAt: _heldByOtherAt, ...times } = digest;
    return {
      namespace: own,
      ...splitKey(key),
      holder: holderOf(key)?.metadata.name,
      ...times,
      inUse: declared !== undefined || lastHolder !== undefined,
      named: key === named,
      lastHolder,
      lastHolderUid: lastHolder && lastUid,
    };
  }

  close(): void {
    this.#own.close();
    this.#elsewhere?.cache.close();
  }

  async #followElsewhere(place: { namespace: string; name: string } | undefined, access: Access): Promise<void> {
    const { config } = this.#platform;
    const visible = place !== undefined && mayReadIn(config, place.namespace);
    // A namespace-scoped install cannot ask about a namespace that it does not read.
    const used =
      place !== undefined &&
      ((config.namespaceScoped && !visible) ||
        (await access.may({ ...accessTo('get', LEASES, place.namespace), name: place.name }, Infinity)));
    this.hidden = used && !visible;
    const key = used && visible ? objectKey(place) : undefined;
    if (this.#elsewhere?.key === key) return;
    this.#elsewhere?.cache.close();
    this.#elsewhere = place && key ? { key, cache: this.#watch(place.namespace, place.name) } : undefined;
  }

  #watch(namespace: string, name?: string): Cache<LeaseDigest> {
    return this.#platform.watches.cache<Lease, LeaseDigest>({
      kind: LEASES,
      namespaces: [namespace],
      name,
      digest: (lease, previous, origin) => {
        if ((lease.spec?.holderIdentity?.length ?? 0) > MAX_IDENTITY) return undefined;
        const now = this.#platform.clock.now();
        const digest = digestLease(lease, previous, now, origin === 'list');
        // A punctual renewal changes no verdict, and there is one every few seconds.
        const routine =
          previous?.identity === digest.identity &&
          previous.alive === digest.alive &&
          now - previous.changedAt < digest.durationMs;
        if (!routine) this.#wake();
        return digest;
      },
      onRemove: () => this.#wake(),
      onState: () => this.#wake(),
    });
  }
}
