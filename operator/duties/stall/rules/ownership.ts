// Finds lost wake-ups: an object's condition disagrees with the condition of what it owns.
import { millis } from '../../../api/duration.ts';
import type { Owned } from '../../../api/kind-schema.ts';
import { groupOf, objectKey, splitKey, type KubeObject } from '../../../api/objects.ts';
import type { Resource } from '../../../api/resources.ts';
import { conditionHolds } from '../../../model/conditions.ts';
import { LONG_AGO, type Monotonic } from '../../../model/time.ts';
import type { LostWakeup } from './finding.ts';

const DEFAULT_WITHIN_MS = 3000;

export interface OwnedDigest {
  owner: string;
  holds: boolean | undefined;
}

export interface Disagreement {
  owner: string;
  /** When we saw it begin. */
  since: Monotonic;
  nudges: number;
  lastNudgeAt: Monotonic;
}

export class OwnershipTracker {
  readonly disagreements = new Map<string, Disagreement>();
  readonly withinMs: number;
  readonly rule: Owned;
  readonly #ownerResource: Resource;
  readonly #notify: () => void;
  readonly #ownerHolds = new Map<string, boolean>();
  readonly #owned = new Map<string, Map<string, boolean | undefined>>();

  constructor(ownerResource: Resource, rule: Owned, notify: () => void = () => {}) {
    this.#ownerResource = ownerResource;
    this.rule = rule;
    this.#notify = notify;
    this.withinMs = millis(rule.within) ?? DEFAULT_WITHIN_MS;
  }

  /** Pass no object for an owner that is gone, paused or being deleted. */
  seeOwner(key: string, object: KubeObject | undefined, now: Monotonic): void {
    const holds = object && conditionHolds(object, this.rule.condition);
    if (holds === undefined) this.#ownerHolds.delete(key);
    else this.#ownerHolds.set(key, holds);
    this.#compare(key, now);
  }

  /** Undefined for an object that no owner of our kind has. */
  seeOwned(object: KubeObject, previous: OwnedDigest | undefined, now: Monotonic): OwnedDigest | undefined {
    const { apiVersion, kind, namespaced } = this.#ownerResource;
    const { metadata } = object;
    const reference = metadata.ownerReferences?.find(
      (owner) => owner.kind === kind && groupOf(owner.apiVersion) === groupOf(apiVersion),
    );
    const owner =
      reference && objectKey({ namespace: namespaced ? metadata.namespace : undefined, name: reference.name });
    if (previous && previous.owner !== owner) this.forgetOwned(objectKey(metadata), previous, now);
    if (owner === undefined) return undefined;
    const holds = conditionHolds(object, this.rule.ownedCondition);
    this.#owned.getOrInsert(owner, new Map()).set(objectKey(metadata), holds);
    this.#compare(owner, now);
    return { owner, holds };
  }

  forgetOwned(key: string, { owner }: OwnedDigest, now: Monotonic): void {
    const owned = this.#owned.get(owner);
    owned?.delete(key);
    if (owned?.size === 0) this.#owned.delete(owner);
    this.#compare(owner, now);
  }

  forgetAllOwned(now: Monotonic): void {
    const owners = [...this.#owned.keys()];
    this.#owned.clear();
    for (const owner of owners) this.#compare(owner, now);
  }

  ownedBy(owner: string): string[] {
    return [...(this.#owned.get(owner)?.keys() ?? [])];
  }

  finding(stale: Disagreement[]): LostWakeup {
    const { apiVersion, kind } = this.#ownerResource;
    const detail = `its ${this.rule.condition} condition disagrees with ${this.rule.ownedCondition} on the ${this.rule.kind} that it owns`;
    return {
      class: 'LostWakeup',
      subject: { apiVersion, kind },
      summary: `Some ${kind} objects have missed a wake-up: their ${this.rule.condition} condition disagrees with ${this.rule.ownedCondition} on the ${this.rule.kind} that they own. A nudge cures this; a restart would prolong it.`,
      evidence: {
        objectCount: stale.length,
        objects: stale.slice(0, 20).map(({ owner }) => ({ kind, ...splitKey(owner), detail })),
      },
    };
  }

  #compare(owner: string, now: Monotonic): void {
    const holds = this.#ownerHolds.get(owner);
    const owned = [...(this.#owned.get(owner)?.values() ?? [])];
    const known = holds !== undefined && owned.length > 0 && !owned.includes(undefined);
    const disagrees = known && holds !== owned.every(Boolean);
    if (disagrees === this.disagreements.has(owner)) return;
    if (disagrees) this.disagreements.set(owner, { owner, since: now, nudges: 0, lastNudgeAt: LONG_AGO });
    else this.disagreements.delete(owner);
    this.#notify();
  }
}
