import type { ChurnBudget } from '../../api/churn-schema.ts';
import type { KubeObject } from '../../api/objects.ts';
import { aboutField, isGroup } from '../../model/loop-subject.ts';
import { keepsLastHandled } from '../../model/nudging.ts';
import type { Clock, Monotonic } from '../../model/time.ts';
import type { WatchedKind } from '../../model/watched-kind.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { WatchState } from '../../platform/kube/watch/faults.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import { Recorder } from './recorder.ts';
import { budgetOf } from './rules/budget.ts';
import { LoopExplainer, type Explanation } from './rules/explain.ts';
import { HotObjects, isOver, SETTLE_MS, wantsExplaining } from './rules/hot-objects.ts';
import { KindCounter } from './rules/kind-counter.ts';
import type { IsOwn } from './rules/writers.ts';

/** As many objects as an incident lists. Any others are assumed to loop in the same way. */
export const MAX_EXPLAINED = 20;
/** Gathers the breaches of many objects into one reconcile. */
const GATHER_MS = 250;

export interface WriteWatchOptions {
  kind: WatchedKind;
  churnBudget: ChurnBudget;
  isOwn: IsOwn;
  wake: Wake;
}

/** Counts the writes to one kind and explains what goes over budget. It changes nothing. */
export class WriteWatch {
  readonly kind: WatchedKind;
  readonly churnBudget: ChurnBudget;
  readonly hot: HotObjects;
  /** Every write seen but our own and their echoes. */
  writes = 0;
  /** Whether `keepsLastHandled` was true of any object. */
  lastHandled = false;
  readonly #wake: Wake;
  readonly #clock: Clock;
  readonly #counter: KindCounter;
  readonly #recorder: Recorder;
  readonly #cache: Cache<true>;
  #explained = 0;

  constructor({ watches, clock }: Platform, { kind, churnBudget, isOwn, wake }: WriteWatchOptions) {
    const budget = budgetOf(churnBudget);
    this.kind = kind;
    this.churnBudget = churnBudget;
    this.#wake = wake;
    this.#clock = clock;
    this.#counter = new KindCounter(kind.resource, budget);
    this.hot = new HotObjects(budget, churnBudget.action === 'Throttle');
    this.#recorder = new Recorder(watches, kind.resource, {
      newExplainer: () => new LoopExplainer(kind.facts.dampPaths, isOwn),
      onExplained: (key, explanation) => this.#explain(key, explanation),
    });
    this.#cache = watches.cache<KubeObject, true>({
      kind: kind.resource,
      namespaces: kind.namespaces,
      metadataOnly: !kind.countsNeedsBody && !aboutField(kind.resource),
      digest: (object, previous, origin) => {
        this.lastHandled ||= keepsLastHandled(object);
        if (origin === 'watch') this.#count(object, previous === undefined);
        return true;
      },
      onRemove: (key) => this.#countDeletion(key),
      onState: () => wake(),
    });
  }

  get objects(): number {
    return this.#cache.items.size;
  }

  get ownWrites(): number {
    return this.#counter.buckets.ownWrites;
  }

  /** Whether there is anything that time alone may change. */
  get busy(): boolean {
    return this.hot.all.size > 0 || this.#recorder.keys.length > 0;
  }

  state(): WatchState {
    return this.#cache.state();
  }

  /** Lets go of what is calm or gone. Quiet while we were blind does not count. */
  tidy(now: Monotonic): void {
    const state = this.state();
    const { buckets } = this.#counter;
    if (state.live && now >= state.since + SETTLE_MS) {
      const isGone = (key: string): boolean => !isGroup(key) && !this.#cache.items.has(key);
      for (const key of this.hot.dropCalm(now, isGone)) buckets.forget(key);
    }
    for (const key of this.#recorder.keys) {
      const object = this.hot.all.get(key);
      if (!(object ? isOver(object, now) : buckets.isNear(key, now))) this.#recorder.stop(key);
    }
    this.#explained = this.hot.all.values().reduce((count, object) => count + (object.explanation ? 1 : 0), 0);
  }

  close(): void {
    this.#cache.close();
    this.#recorder.close();
  }

  #count(object: KubeObject, isNew: boolean): void {
    const now = this.#clock.now();
    const counted = this.#counter.write(object, isNew, now);
    if (!counted) return;
    const { subject, standing, explanation } = counted;
    const { buckets } = this.#counter;
    this.writes += 1;
    const known = this.hot.all.get(subject);
    if (standing === 'Within' && !known) return;
    // Selectors and CEL cost more than counting, so only suspects pay for them.
    if (known?.state !== 'Held' && !this.kind.counts(object)) return this.#forget(subject);

    const comesBack = this.hot.write(subject, now);
    const breaks = !known && standing === 'Over';
    if (breaks) this.hot.add(subject, buckets.rate(subject, now), now);
    if (comesBack || breaks) this.#wake(GATHER_MS);
    const hot = this.hot.all.get(subject);
    if (hot && !wantsExplaining(hot, now)) return;
    if (explanation) return this.#explain(subject, explanation);
    if (isGroup(subject) || buckets.isRecreated(subject)) return;
    if (!hot?.explanation && this.#explained >= MAX_EXPLAINED) return;
    if (hot) this.#record(subject);
    else if (this.#recorder.start(subject)) this.#wake(SETTLE_MS);
  }

  #countDeletion(key: string): void {
    const now = this.#clock.now();
    const subject = this.#counter.deletion(key, now);
    if (subject !== undefined && this.hot.write(subject, now)) this.#wake(GATHER_MS);
  }

  /** An object over budget takes the place of one that is only near it. */
  #record(key: string): void {
    if (this.#recorder.start(key)) return this.#recorder.report(key);
    const lesser = this.#recorder.keys.find((other) => !this.hot.all.has(other));
    if (lesser === undefined) return;
    this.#recorder.stop(lesser);
    this.#recorder.start(key);
  }

  #explain(key: string, explanation: Explanation): void {
    const object = this.hot.all.get(key);
    if (!object) return;
    const now = this.#clock.now();
    if (!object.explanation) {
      this.#explained += 1;
      // By now the rate rests on more than the burst, which may have reached us in one batch.
      object.rate = this.#counter.buckets.rate(key, now);
    }
    object.explanation = explanation;
    object.explainedAt = now;
    this.#recorder.stop(key);
    this.#wake(this.#explained > 1 ? GATHER_MS : 0);
  }

  #forget(key: string): void {
    this.#counter.buckets.forget(key);
    this.#recorder.stop(key);
    if (this.hot.remove(key)) this.#wake(GATHER_MS);
  }
}
