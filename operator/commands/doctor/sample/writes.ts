// Runs the operator's rules for hot loops over a short sample.
import { objectKey, type KindReference, type KubeObject } from '../../../api/objects.ts';
import { budgetOf } from '../../../duties/churn/rules/budget.ts';
import { LoopExplainer, type Explanation } from '../../../duties/churn/rules/explain.ts';
import { KindCounter } from '../../../duties/churn/rules/kind-counter.ts';
import type { IsOwn } from '../../../duties/churn/rules/writers.ts';
import type { Monotonic } from '../../../model/time.ts';

/** One write a second overdraws this within 15 seconds. */
const SAMPLE_BUDGET = budgetOf({ writes: 20, per: '1m', burst: 8 });
/** Each explainer holds a whole object. */
const MAX_EXPLAINED = 16;
/** A burst that ended this long before the sample did is no loop. */
const QUIET_MS = 5000;
/** No controller means to write one object this often for long. */
export const RUNAWAY_PER_SECOND = 5;

export interface Loop {
  /** Of the objects that are written. */
  kind: string;
  /** What is over budget, by `objectKey` or `groupKey`, fastest first. */
  keys: string[];
  /** Of the first. */
  perSecond: number;
  /** How long the first has been over budget. */
  lastedMs: number;
  explanation: Explanation;
}

export interface WriteSampleOptions {
  kind: KindReference;
  isOwn?: IsOwn;
  dampPaths?: string[];
  /** Given where `record` sees only metadata. It must feed the explainer the versions of that object. */
  follow?(key: string, explainer: LoopExplainer): { close(): void };
}

/** Honest work and deliberate heartbeats also write about once a second. */
export function isFault({ explanation, perSecond, lastedMs }: Loop, sampleMs: number): boolean {
  const { pattern, undampable } = explanation;
  const mayBeMeant = pattern === 'RealProgress' || (pattern === 'TimestampOnly' && undampable.length > 0);
  return !mayBeMeant || (perSecond >= RUNAWAY_PER_SECOND && lastedMs >= sampleMs / 2);
}

/** Counts the writes to one kind, and explains the busiest objects. */
export class WriteSample {
  readonly #counter: KindCounter;

  readonly #options: WriteSampleOptions;
  readonly #writes = new Map<string, number>();
  readonly #over = new Map<string, { since: Monotonic; lastAt: Monotonic; explanation?: Explanation }>();
  readonly #explainers = new Map<string, { explainer: LoopExplainer; source?: { close(): void } }>();

  constructor(options: WriteSampleOptions) {
    this.#counter = new KindCounter(options.kind, SAMPLE_BUDGET);

    this.#options = options;
  }

  /** The most writes that any one object had. */
  get peak(): number {
    return this.#writes.values().reduce((most, writes) => Math.max(most, writes), 0);
  }

  record(object: KubeObject, now: Monotonic, isNew = false): void {
    const counted = this.#counter.write(object, isNew, now);
    if (!counted) return;
    const { subject, standing, explanation } = counted;
    this.#writes.set(subject, (this.#writes.get(subject) ?? 0) + 1);
    const over = this.#over.get(subject);
    if (over || standing === 'Over') {
      this.#over.set(subject, { since: now, ...over, lastAt: now, ...(explanation && { explanation }) });
    }
    if (explanation || subject !== objectKey(object.metadata)) return;
    if (standing !== 'Within' && !this.#explainers.has(subject) && this.#hasRoom(now)) {
      const explainer = new LoopExplainer(this.#options.dampPaths, this.#options.isOwn);
      this.#explainers.set(subject, { explainer, source: this.#options.follow?.(subject, explainer) });
    }
    if (!this.#options.follow) this.#explainers.get(subject)?.explainer.add(object);
  }

  recordDeletion(key: string, now: Monotonic): void {
    this.#counter.deletion(key, now);
  }

  /** One for each pattern, since a loop in one object may hide behind honest work on another. */
  loops(now: Monotonic): Loop[] {
    const { buckets } = this.#counter;
    const ongoing = [...this.#over].filter(([key, { lastAt }]) => now - lastAt < QUIET_MS && buckets.isNear(key, now));
    const rated = ongoing.map(([key, { since, explanation }]) => ({
      key,
      lastedMs: now - since,
      perSecond: buckets.rate(key, now),
      explanation: explanation ?? this.#explainers.get(key)?.explainer.explain(),
    }));
    rated.sort((a, b) => b.perSecond - a.perSecond);
    const likeliest = rated.find(({ explanation }) => explanation)?.explanation?.pattern;
    const { kind } = this.#options.kind;
    return [...Map.groupBy(rated, ({ explanation }) => explanation?.pattern ?? likeliest).values()].flatMap((group) => {
      const { explanation, perSecond = 0, lastedMs = 0 } = group.find((each) => each.explanation) ?? {};
      return explanation ? { kind, keys: group.map(({ key }) => key), perSecond, lastedMs, explanation } : [];
    });
  }

  #hasRoom(now: Monotonic): boolean {
    for (const [key, { source }] of this.#explainers) {
      if (this.#counter.buckets.isNear(key, now)) continue;
      source?.close();
      this.#explainers.delete(key);
    }
    return this.#explainers.size < MAX_EXPLAINED;
  }
}
