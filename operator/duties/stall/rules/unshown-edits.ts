// Edits that leave progress.expression true, so that it cannot say whether they were answered.
import type { Monotonic } from '../../../model/time.ts';
import type { Wait } from './wait.ts';

/** One edit is kept for each such part of a timeout, and enough parts that steady edits still leave one overdue. */
const PARTS_OF_A_TIMEOUT = 4;
const KEPT = 2 * PARTS_OF_A_TIMEOUT;

export class UnshownEdits {
  /** Oldest first. */
  waits: Wait[] = [];
  readonly #timeoutMs: number;

  constructor(timeoutMs = Infinity) {
    this.#timeoutMs = timeoutMs;
  }

  add(wait: Wait): void {
    const partOf = ({ since }: Wait): number => Math.floor((since * PARTS_OF_A_TIMEOUT) / this.#timeoutMs);
    this.waits = [...this.waits.filter((other) => partOf(other) < partOf(wait)), wait].slice(-KEPT);
  }

  /** A write that follows an edit in time answers it, and shows that earlier ones were heard. True if this is one. */
  seeWrite(key: string, markOfStatus: () => number, now: Monotonic): boolean {
    const own = this.waits.filter((wait) => wait.key === key);
    const last = own.at(-1);
    if (!last) return false;
    const mark = markOfStatus();
    const answers = mark !== last.mark && now < last.since + this.#timeoutMs;
    if (answers) this.waits = this.waits.filter(({ since }) => since > last.since);
    for (const wait of own) wait.mark = mark;
    return answers;
  }

  /** True if the object had any. */
  forget(key: string): boolean {
    const { length } = this.waits;
    if (length > 0) this.waits = this.waits.filter((wait) => wait.key !== key);
    return this.waits.length < length;
  }
}
