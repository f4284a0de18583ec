// Follows each change of an object, and each deletion, until the controller answers it.
import { changedAt, statusWrittenAt } from '../../../model/managed-fields.ts';
import type { Monotonic } from '../../../model/time.ts';
import { mayBeOwnWrite, type Answers } from './answers.ts';
import { SpecFields } from './edits.ts';
import type { ObjectDigest, Update } from './kind-tracker.ts';
import type { KindSettings } from './settings.ts';
import type { Reading, SignalReader } from './signals.ts';
import { UnshownEdits } from './unshown-edits.ts';
import { changeFacts, type Doubt, type Wait } from './wait.ts';

export class Changes {
  /** In the order of `since`, so that a verdict never walks those that are not due. */
  readonly waits = new Map<string, Wait>();
  readonly fields = new SpecFields();
  readonly unshown: UnshownEdits;
  readonly #settings: KindSettings;
  readonly #reader: SignalReader;
  readonly #answers: Answers;
  readonly #changed: () => void;

  constructor(settings: KindSettings, reader: SignalReader, answers: Answers, changed: () => void) {
    this.unshown = new UnshownEdits(settings.timeoutMs);
    this.#settings = settings;
    this.#reader = reader;
    this.#answers = answers;
    this.#changed = changed;
  }

  /** A sign of work on an object that waits starts its clock again. */
  extend(key: string, now: Monotonic, update: Partial<Wait> = {}): void {
    const wait = this.waits.get(key);
    if (!wait) return;
    this.waits.delete(key);
    this.waits.set(key, { ...wait, ...update, since: now });
    this.#answers.lastProgressAt = now;
    this.#changed();
  }

  advance(update: Update, reading: Reading, changed: boolean): ObjectDigest['state'] {
    const { object, key, digest, now, live } = update;
    const wait = this.waits.get(key);
    if (this.unshown.seeWrite(key, () => this.#reader.answerMark(object), now)) this.#changed();
    if (reading.state === 'Released') {
      if (wait?.signal === 'Deletion' && !update.paused) this.finish(wait, now);
      return 'Exempt';
    }
    if (reading.state === 'CaughtUp') {
      if (!this.#answers.shown.has(reading.signal)) this.#changed();
      this.#answers.shown.add(reading.signal);
      if (wait) this.#answered(wait, update, !changed);
      else if (changed && live && reading.signal === 'Expression' && digest.state === 'CaughtUp')
        this.unshown.add({ ...this.#newWait(update, 'AnyWrite'), doubt: 'NoSignal' });
      return 'CaughtUp';
    }
    if (wait) return this.#continue(wait, update, reading, changed);
    // An expression can turn false without a new generation.
    return changed || (reading.signal === 'Expression' && digest.state === 'CaughtUp')
      ? this.#begin(update, reading)
      : digest.state;
  }

  #begin(update: Update, reading: Reading): ObjectDigest['state'] {
    const { object, key, digest, live, failing } = update;
    const mayBeAnswered = !live && reading.state !== 'Untouched' && reading.signal !== 'LastHandled';
    const written = mayBeAnswered && statusWrittenAt(object, this.#settings.fieldManagers) >= changedAt(object);
    if (!live && reading.state === 'Unknown') return 'NoSignal';
    if (failing && (written || reading.signal === 'Deletion' || (!live && reading.signal === 'LastHandled')))
      return 'Failed';
    const { answeredBy, state, spec: before } = digest;
    this.waits.set(key, {
      ...this.#newWait(update, signalOf(reading)),
      doubt: written && reading.state !== 'Ahead' ? 'Acknowledged' : doubtOf(update, reading),
      edit: live && state === 'CaughtUp' && answeredBy !== undefined ? { before, answeredBy } : undefined,
    });
    return 'Waiting';
  }

  #newWait({ object, key, digest: { id, extraMs }, now, live }: Update, signal: Wait['signal']): Wait {
    this.#changed();
    const mark = this.#reader.answerMark(object);
    return { ...changeFacts(object), key, id, signal, began: now, since: now, live, mark, extraMs };
  }

  #continue(wait: Wait, update: Update, reading: Reading, changed: boolean): ObjectDigest['state'] {
    const { object, key, digest, now, failing } = update;
    const mark = this.#reader.answerMark(object);
    // Whoever restores a status does not answer.
    const written =
      mark !== wait.mark && reading.state !== 'Ahead' && mayBeOwnWrite(object, this.#settings.fieldManagers);
    if (written && (failing || reading.state === 'Unknown')) {
      this.#answered(wait, update, false);
      return reading.state === 'Unknown' ? 'NoSignal' : 'Failed';
    }
    Object.assign(
      wait,
      { mark, signal: signalOf(reading), extraMs: Math.max(wait.extraMs, digest.extraMs) },
      changed && changeFacts(object),
    );
    if (written) {
      if (wait.doubt !== 'Acknowledged') this.#answers.add(wait, now);
      this.#answers.took(now - wait.since, now);
      this.extend(key, now, { doubt: 'Acknowledged' });
    } else if (wait.doubt !== 'Acknowledged') wait.doubt = doubtOf(update, reading);
    return 'Waiting';
  }

  #answered(wait: Wait, { object, digest, now }: Update, teaches: boolean): void {
    const answeredBy = this.#answers.statusManager(object, this.#settings.fieldManagers);
    digest.answeredBy = answeredBy;
    digest.answeredMarkers = digest.markers;
    if (answeredBy === undefined) {
      this.waits.delete(wait.key);
      this.#changed();
      return;
    }
    if (wait.live) this.#answers.answeredBy(answeredBy);
    // An edit that handed the object to this controller says nothing about one that takes it away.
    if (teaches && wait.edit?.answeredBy === answeredBy) this.fields.learn(wait.edit.before, digest.spec);
    this.finish(wait, now);
  }

  finish(wait: Wait, now: Monotonic): void {
    this.waits.delete(wait.key);
    if (wait.signal === 'Deletion') this.#answers.shown.add('Deletion');
    this.#answers.add(wait, now);
    this.#answers.took(now - wait.since, now);
    this.#changed();
  }
}

function signalOf({ state, signal }: Reading): Wait['signal'] {
  return signal ?? (state === 'Untouched' ? 'Untouched' : 'AnyWrite');
}

function doubtOf({ digest, failing }: Update, { state }: Reading): Doubt | undefined {
  if (state === 'Unknown' || state === 'Ahead') return 'NoSignal';
  if (state === 'Untouched') return undefined;
  if (failing) return 'Failing';
  if (digest.answeredBy === undefined) return 'Foreign';
  return digest.markers === digest.answeredMarkers ? undefined : 'Relabelled';
}
