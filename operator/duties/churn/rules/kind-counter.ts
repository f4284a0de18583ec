import { FIELD_MANAGER } from '../../../api/names.ts';
import { objectKey, type KindReference, type KubeObject } from '../../../api/objects.ts';
import { aboutField, groupKey } from '../../../model/loop-subject.ts';
import { managersOf } from '../../../model/managed-fields.ts';
import type { Monotonic } from '../../../model/time.ts';
import type { Budget } from './budget.ts';
import { WriteCounter, type Standing } from './counter.ts';
import type { Explanation } from './explain.ts';
import { Replacements } from './replacements.ts';

const LEAST_SHORT_LIFE_MS = 60_000;

export interface CountedWrite {
  /** An `objectKey` or a `groupKey`. */
  subject: string;
  standing: Standing;
  /** Given where the count itself explains the loop. Otherwise the object's versions must be compared. */
  explanation?: Explanation;
}

/** Charges each write to one kind to what lasts: the object's name, its owner, or what it is about. */
export class KindCounter {
  readonly buckets: WriteCounter;
  readonly #kind: KindReference;
  readonly #isEvent: boolean;
  readonly #replacements: Replacements;

  constructor(kind: KindReference, budget: Budget) {
    this.buckets = new WriteCounter(budget);
    this.#kind = kind;
    this.#isEvent = aboutField(kind) !== undefined;
    this.#replacements = new Replacements(Math.max(LEAST_SHORT_LIFE_MS, budget.burst * budget.intervalMs));
  }

  /** Takes one watch event; never an item of a list. Undefined for a write of ours, and for its echo. */
  write(object: KubeObject, isNew: boolean, now: Monotonic): CountedWrite | undefined {
    const { metadata } = object;
    const key = objectKey(metadata);
    const group = this.#isEvent || isNew ? groupKey(this.#kind, object, metadata.namespace) : undefined;
    if (this.#isEvent && metadata.managedFields?.[0]?.manager === FIELD_MANAGER) return undefined;
    const subject = group && (this.#isEvent || this.#replacements.created(key, group, now)) ? group : key;
    const standing = this.buckets.record(subject, metadata, now, isNew);
    if (!standing) return undefined;
    const isFlood = this.#isEvent && subject !== key;
    if (!isFlood && !(isNew && this.buckets.isRecreated(subject))) return { subject, standing };
    const writers = managersOf(metadata);
    const pattern = isFlood ? 'EventFlood' : 'Recreation';
    return { subject, standing, explanation: { pattern, writers, paths: [], undampable: [] } };
  }

  /** Returns what the deletion was charged to. Events expire by themselves, which is nobody's write. */
  deletion(key: string, now: Monotonic): string | undefined {
    if (this.#isEvent) return undefined;
    const subject = this.#replacements.deleted(key, now) ?? key;
    this.buckets.recordDeletion(subject, now);
    return subject;
  }
}
