// Feeds one kind's objects to its trackers.
import { objectKey, sameKind, type KubeObject } from '../../api/objects.ts';
import { DEFAULT_GRACE_MS } from '../../api/policy.ts';
import { nudgeAnnotation } from '../../model/nudging.ts';
import { plus, type Clock } from '../../model/time.ts';
import type { WatchedKind } from '../../model/watched-kind.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { ObservedKind } from './rules/facts.ts';
import { KindTracker, type ObjectDigest } from './rules/kind-tracker.ts';
import { OwnershipTracker } from './rules/ownership.ts';
import type { KindSettings } from './rules/settings.ts';
import type { Signal } from './rules/signals.ts';
import { RECONNECT_MS } from './rules/uptime.ts';

/** Answers tend to come in bursts, and one verdict serves them all. */
const SETTLE_MS = 500;
const LONGEST_LULL_MS = 30_000;

export class StallWatch {
  readonly kind: WatchedKind;
  readonly tracker: KindTracker;
  readonly ownerships: OwnershipTracker[];
  readonly cache: Cache<ObjectDigest>;
  /** While all is well, an event can wait for the next deadline that it may have set. */
  allIsWell = false;
  readonly #clock: Clock;
  readonly #wake: Wake;
  #hadOutage = false;
  #wokenFor = 0;

  constructor(
    { watches, clock }: Platform,
    { policy }: PolicyContext,
    kind: WatchedKind,
    settings: KindSettings,
    wake: Wake,
  ) {
    this.kind = kind;
    this.#clock = clock;
    this.#wake = wake;
    this.tracker = new KindTracker(settings, kind.isPaused);
    this.ownerships = (kind.facts.owns ?? []).map((owned) => new OwnershipTracker(kind.resource, owned, wake));
    // A stalled controller shows no signal working, so that comes from earlier leaders.
    const learnt = policy.status?.kinds?.find((entry) => sameKind(entry, kind.rule));
    for (const signal of learnt?.shown ?? []) this.tracker.recall(signal as Signal);
    this.cache = watches.cache<KubeObject, ObjectDigest>({
      kind: kind.resource,
      namespaces: kind.namespaces,
      digest: (object, previous, origin) => this.#digest(object, previous, origin),
      onRemove: (key, digest) => {
        this.tracker.deleted(key, digest, clock.now());
        for (const ownership of this.ownerships) ownership.seeOwner(key, undefined, clock.now());
        this.#wakeIfChanged();
      },
      onState: () => {
        const state = this.cache.state();
        this.#hadOutage ||= !state.live && ['Unreachable', 'Throttled', 'ConversionFailed'].includes(state.fault);
        wake();
      },
    });
  }

  get nudgeAnnotation(): string | undefined {
    return nudgeAnnotation(this.kind.facts, this.tracker.keepsLastHandled);
  }

  observe({ status }: PolicyContext['policy']): ObservedKind {
    const { tracker, cache, kind } = this;
    tracker.timers.passTime(cache.items, this.#clock.wall(), this.#clock.now());
    const learnt = status?.kinds?.find((entry) => sameKind(entry, kind.rule));
    const state = cache.state();
    const reconnectMs = this.#hadOutage ? Math.min(tracker.settings.graceMs ?? DEFAULT_GRACE_MS, RECONNECT_MS) : 0;
    const watch: ObservedKind['watch'] = state.live
      ? { state: 'Live', seeingSince: plus(state.since, reconnectMs) }
      : { state: state.fault === 'Starting' || state.fault === 'ConversionFailed' ? state.fault : 'Down' };
    return {
      tracker,
      objects: cache.items,
      watch,
      partlyHidden: kind.partlyHidden,
      learnt: { countsTouches: learnt?.probe === 'Counter', key: learnt?.probeObject },
    };
  }

  close(): void {
    this.cache.close();
  }

  #digest(object: KubeObject, previous: ObjectDigest | undefined, origin: 'list' | 'watch'): ObjectDigest | undefined {
    const now = this.#clock.now();
    if (!this.kind.counts(object)) {
      // Leaving the scope is no answer, as a deletion would be.
      if (previous) this.tracker.remove(objectKey(object.metadata), previous);
      return undefined;
    }
    const digest = this.tracker.digest(object, previous, origin, now);
    for (const ownership of this.ownerships) {
      const active = digest.state !== 'Exempt' && !object.metadata.deletionTimestamp;
      ownership.seeOwner(objectKey(object.metadata), active ? object : undefined, now);
    }
    this.#wakeIfChanged();
    return digest;
  }

  #wakeIfChanged(): void {
    const { revision, settings } = this.tracker;
    if (revision === this.#wokenFor || settings.limitMs === 0) return;
    this.#wokenFor = revision;
    this.#wake(
      this.allIsWell
        ? Math.min(settings.timeoutMs ?? Infinity, settings.heartbeatMs ?? Infinity, LONGEST_LULL_MS)
        : SETTLE_MS,
    );
  }
}
