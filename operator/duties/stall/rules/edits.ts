// Tells an edit that the controller is known to answer from one that it may leave alone on purpose.
import { isRecord } from '../../../api/field-path.ts';
import { FIELD_MANAGER, GROUP } from '../../../api/names.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { manages, statusWrittenAt } from '../../../model/managed-fields.ts';
import { NO_DATE, parseTime } from '../../../model/time.ts';
import { markOf } from './marks.ts';

const MAX_DEPTH = 3;
const MAX_FIELDS_PER_OBJECT = 48;
/** Stands for all fields past the limits. An edit of those is never familiar. */
const OTHER_FIELDS = 255;
const MAX_ANSWERED_EDITS = 64;
const LONGEST_MARKER_VALUE = 63;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Three bytes for each field of a spec: its number, and two that change with its value. */
export type SpecPrint = string;

/** The spec fields of one kind, and the sets of them whose edits its controller has answered. */
export class SpecFields {
  /** By the mark of the field's path. */
  readonly #numbers = new Map<number, number>();
  readonly #answered: number[][] = [];

  print({ spec }: KubeObject): SpecPrint {
    const bytes: number[] = [];
    let others = 0;
    const visit = (value: unknown, path: number, depth: number): void => {
      if (isRecord(value) && depth < MAX_DEPTH) {
        for (const key in value) visit(value[key], markOf(key, path), depth + 1);
        return;
      }
      const number = bytes.length < 3 * MAX_FIELDS_PER_OBJECT ? this.#numberOf(path) : OTHER_FIELDS;
      const mark = markOf(value);
      if (number === OTHER_FIELDS) others = Math.imul(others, 31) + mark;
      else bytes.push(number, mark & 255, (mark >> 8) & 255);
    };
    visit(spec, 0, 0);
    if (others !== 0) bytes.push(OTHER_FIELDS, others & 255, (others >> 8) & 255);
    return String.fromCharCode(...bytes);
  }

  learn(before: SpecPrint, after: SpecPrint): void {
    const fields = changedFields(before, after);
    if (fields.length === 0 || fields.includes(OTHER_FIELDS) || this.#covers(fields)) return;
    if (this.#answered.length < MAX_ANSWERED_EDITS) this.#answered.push(fields);
  }

  forgetAnswers(): void {
    this.#answered.length = 0;
  }

  isFamiliar(before: SpecPrint, after: SpecPrint): boolean {
    return this.#covers(changedFields(before, after));
  }

  /** An answer to two fields at once vouches for neither alone, and one new field may hand the object to another. */
  #covers(fields: number[]): boolean {
    const holdsOne = this.#answered.some((edit) => edit.every((field) => fields.includes(field)));
    return holdsOne && fields.every((field) => this.#answered.some((edit) => edit.includes(field)));
  }

  #numberOf(path: number): number {
    if (!this.#numbers.has(path) && this.#numbers.size < OTHER_FIELDS) this.#numbers.set(path, this.#numbers.size);
    return this.#numbers.get(path) ?? OTHER_FIELDS;
  }
}

function changedFields(before: SpecPrint, after: SpecPrint): number[] {
  const fields: number[] = [];
  const addMissing = (print: SpecPrint, other: SpecPrint): void => {
    for (let at = 0; at < print.length; at += 3) {
      const [field, entry] = [print.charCodeAt(at), print.slice(at, at + 3)];
      let found = other.indexOf(entry);
      while (found % 3 > 0) found = other.indexOf(entry, found + 1);
      if (found < 0 && !fields.includes(field)) fields.push(field);
    }
  };
  addMissing(before, after);
  addMissing(after, before);
  return fields;
}

/** Digits are skipped, so that a new version or time stamp is no new marker. */
function hashWords(text: string, seed: number): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 48 || code > 57) hash = Math.imul(hash ^ code, 16_777_619);
  }
  return hash;
}

/** Changes with the labels and annotations, any of which may tell the controller to leave the object alone. */
export function markersOf({ metadata }: KubeObject, nudge: string | undefined): number {
  let sum = 0;
  for (const markers of [metadata.labels, metadata.annotations]) {
    for (const key in markers) {
      if (key === nudge || key === LAST_APPLIED || key.startsWith(GROUP)) continue;
      const value = markers[key] ?? '';
      sum = (sum + hashWords(value.length > LONGEST_MARKER_VALUE ? '' : value, hashWords(key, 1))) | 0;
    }
  }
  return sum;
}

/** For an object whose history we did not see. Where it waits, the writer of its spec proves nothing by its time. */
export function relabelledSinceAnswer(object: KubeObject, waits: boolean): boolean {
  const markers = (object.metadata.managedFields ?? []).filter(
    (entry) =>
      entry.manager !== FIELD_MANAGER &&
      (manages(entry, ['f:metadata', 'f:labels']) || manages(entry, ['f:metadata', 'f:annotations'])) &&
      !(waits && manages(entry, ['f:spec'])),
  );
  const answeredAt = markers.length > 0 ? statusWrittenAt(object) : NO_DATE;
  return answeredAt > NO_DATE && markers.some(({ time }) => (parseTime(time) ?? NO_DATE) > answeredAt);
}
