import { plus, type Monotonic } from '../../../model/time.ts';

/** A rolling update replaces each child once, and a correction twice. The third in a row is a loop. */
const FREE_ROUNDS = 2;
const MAX_VACANCIES = 1000;

interface Child {
  group: string;
  /** How many short-lived children came before it in its place. */
  round: number;
  /** Until then it counts as short-lived, and so does the place that it leaves. */
  until: Monotonic;
}

/**
 * Finds the children that only take the place of short-lived siblings with other names. A batch of new children
 * fills no such place, and the deletion of a batch leaves places that stay empty.
 */
export class Replacements {
  readonly #shortLifeMs: number;
  readonly #young = new Map<string, Child>();
  /** By group, then by the key of the child that left. */
  readonly #vacancies = new Map<string, Map<string, Child>>();
  #sweepAt: Monotonic | undefined;

  constructor(shortLifeMs: number) {
    this.#shortLifeMs = shortLifeMs;
  }

  /** True if this creation is its group's churn. One that takes its own old name is counted under that name. */
  created(key: string, group: string, now: Monotonic): boolean {
    this.#sweep(now);
    const vacancies = this.#vacancies.get(group);
    const [former = key, place] = vacancies?.has(key)
      ? []
      : (vacancies?.entries().find(([, { until }]) => until > now) ?? []);
    vacancies?.delete(former);
    const round = place ? place.round + 1 : 0;
    this.#young.set(key, { group, round, until: plus(now, this.#shortLifeMs) });
    return round >= FREE_ROUNDS;
  }

  /** The group, if this deletion is its churn. */
  deleted(key: string, now: Monotonic): string | undefined {
    const child = this.#young.get(key);
    this.#young.delete(key);
    if (!child || child.until <= now) return undefined;
    const vacancies = this.#vacancies.getOrInsert(child.group, new Map());
    if (vacancies.size < MAX_VACANCIES) vacancies.set(key, { ...child, until: plus(now, this.#shortLifeMs) });
    return child.round >= FREE_ROUNDS ? child.group : undefined;
  }

  #sweep(now: Monotonic): void {
    if (this.#sweepAt !== undefined && now < this.#sweepAt) return;
    this.#sweepAt = plus(now, this.#shortLifeMs);
    for (const children of [this.#young, ...this.#vacancies.values()]) {
      for (const [key, { until }] of children) if (until <= now) children.delete(key);
    }
    for (const [group, { size }] of this.#vacancies) if (size === 0) this.#vacancies.delete(group);
  }
}
