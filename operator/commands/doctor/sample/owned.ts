import type { Owned } from '../../../api/kind-schema.ts';
import { objectKey, type KubeObject } from '../../../api/objects.ts';
import type { Resource } from '../../../api/resources.ts';
import { OwnershipTracker, type Disagreement, type OwnedDigest } from '../../../duties/stall/rules/ownership.ts';
import { conditionSince } from '../../../model/conditions.ts';
import type { Clock, Monotonic, WallTime } from '../../../model/time.ts';
import type { Cache } from '../../../platform/kube/watch/cache.ts';
import type { Watches } from '../../../platform/kube/watches.ts';

/** What most kinds that own a Deployment mean by Ready. */
export const USUAL_MIRROR: Owned = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  condition: 'Ready',
  ownedCondition: 'Available',
};

/** A new process may first wait for the Lease and its cache. */
const START_MS = 120_000;

/** Compares the objects of one kind with what they own. */
export class OwnedSample {
  readonly tracker: OwnershipTracker;
  readonly cache: Cache<OwnedDigest>;
  /** No profile says that the one mirrors the other. */
  readonly guessed: boolean;
  /** Whether any owner has the condition. */
  hasCondition = false;
  readonly #unreadySince = new Map<string, WallTime | undefined>();
  readonly #holdsSince = new Map<string, WallTime | undefined>();

  constructor(watches: Watches, clock: Clock, owner: Resource, rule: Owned, namespaces: string[] | undefined) {
    const tracker = new OwnershipTracker(owner, rule);
    this.tracker = tracker;
    this.guessed = rule === USUAL_MIRROR;
    this.cache = watches.cache<KubeObject, OwnedDigest>({
      kind: rule,
      namespaces,
      digest: (object, previous) => {
        const digest = tracker.seeOwned(object, previous, clock.now());
        if (digest)
          this.#holdsSince.set(objectKey(object.metadata), conditionSince(object, rule.ownedCondition, 'True'));
        return digest;
      },
      onRemove: (key, previous) => tracker.forgetOwned(key, previous, clock.now()),
    });
  }

  /** Pass no object for an owner that does not count. */
  seeOwner(key: string, object: KubeObject | undefined, now: Monotonic): void {
    const { condition } = this.tracker.rule;
    this.tracker.seeOwner(key, object, now);
    this.#unreadySince.delete(key);
    if (!object) return;
    const since = conditionSince(object, condition, 'False');
    if (since !== undefined) this.#unreadySince.set(key, since);
    this.hasCondition ||= (since ?? conditionSince(object, condition, 'True')) !== undefined;
  }

  /**
   * The disagreements that began before `seenBefore`. An owner has many reasons not to be Ready, so a guessed rule
   * counts only those that turned unready as the controller started, while what they own was fine all along.
   */
  stale(seenBefore: Monotonic, runningSince: WallTime): Disagreement[] {
    const followsStart = ({ owner }: Disagreement): boolean => {
      const afterStart = (this.#unreadySince.get(owner) ?? NaN) - runningSince;
      const owned = this.tracker.ownedBy(owner).map((key) => this.#holdsSince.get(key) ?? NaN);
      return afterStart >= 0 && afterStart < START_MS && owned.every((since) => since <= runningSince);
    };
    const lasting = this.tracker.disagreements.values().filter(({ since }) => since <= seenBefore);
    return lasting.filter((each) => !this.guessed || followsStart(each)).toArray();
  }
}
