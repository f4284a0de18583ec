// Folds the versions of a kind's objects into one small digest each, and keeps what awaits an answer.
import { objectKey, type KubeObject } from '../../../api/objects.ts';
import { statusWrittenAt } from '../../../model/managed-fields.ts';
import { keepsLastHandled } from '../../../model/nudging.ts';
import { earliest, latest, LONG_AGO, NO_DATE, plus, type Monotonic, type WallTime } from '../../../model/time.ts';
import { Answers } from './answers.ts';
import { Changes } from './changes.ts';
import { markersOf, relabelledSinceAnswer, type SpecPrint } from './edits.ts';
import { markOfUid } from './marks.ts';
import type { KindSettings } from './settings.ts';
import { SignalReader, type Reading, type Signal } from './signals.ts';
import { Timers } from './timers.ts';
import type { UnshownEdits } from './unshown-edits.ts';
import { isChange, type Wait } from './wait.ts';

export interface ObjectDigest {
  /** A mark of the UID. */
  id: number;
  change: number;
  /** `Failed`: answered with a failure, while its signal lags. `Exempt`: paused, or released by the controller. */
  state: 'CaughtUp' | 'Waiting' | 'Failed' | 'NoSignal' | 'Exempt';
  spec: SpecPrint;
  /** Its labels and annotations, now and as of its last answer. */
  markers: number;
  answeredMarkers: number;
  /** The field manager of its last answer. Undefined if it has had none, or none from the controller. */
  answeredBy: string | undefined;
  /** Time that the object itself allows its reconcile. */
  extraMs: number;
  dueDate: WallTime | undefined;
  /** Of its last live event, in whole seconds on the monotonic clock, which V8 stores without a box. */
  seenSecond: number;
}

/** One version of one object. */
export interface Update {
  object: KubeObject;
  key: string;
  digest: ObjectDigest;
  now: Monotonic;
  /** We saw it happen, so it is newer than the status beside it. */
  live: boolean;
  failing: boolean;
  paused: boolean;
}

export class KindTracker {
  /** The changes and deletions that await an answer. */
  readonly changes: Map<string, Wait>;
  readonly unshown: UnshownEdits;
  /** Deletions that the controller has answered with a failure, but not finished. */
  readonly failedDeletions = new Map<string, Wait>();
  /** Since when each object has reported a failure, oldest first. */
  readonly failing = new Map<string, Monotonic>();
  readonly counts: Record<ObjectDigest['state'], number> = {
    CaughtUp: 0,
    Waiting: 0,
    Failed: 0,
    NoSignal: 0,
    Exempt: 0,
  };
  readonly answers = new Answers();
  readonly timers: Timers;
  readonly reader: SignalReader;
  readonly settings: KindSettings;
  readonly #isPaused: (object: KubeObject) => boolean;
  readonly #follower: Changes;
  /** Changes seen live, to set against the controller's own count. */
  changeCount = 0;
  lastChangeAt = LONG_AGO;
  lastEventAt = LONG_AGO;
  /** Time that an object allowed before it was edited or deleted. A reconcile under way may still use it. */
  withdrawn = { extraMs: 0, until: LONG_AGO };
  /** Some object holds the state that the controller last handled. */
  keepsLastHandled = false;
  /** Rises whenever a wait begins or ends, or anything else changes that a verdict depends on. */
  revision = 0;

  constructor(settings: KindSettings, isPaused: (object: KubeObject) => boolean) {
    this.settings = settings;
    this.#isPaused = isPaused;
    this.reader = new SignalReader(settings.resource, settings.progress);
    this.#follower = new Changes(settings, this.reader, this.answers, () => this.revision++);
    this.changes = this.#follower.waits;
    this.unshown = this.#follower.unshown;
    this.timers = new Timers(settings, this.reader, this.answers, () => this.revision++);
  }

  digest(
    object: KubeObject,
    previous: ObjectDigest | undefined,
    origin: 'list' | 'watch',
    now: Monotonic,
  ): ObjectDigest {
    const key = objectKey(object.metadata);
    const id = markOfUid(object.metadata.uid);
    if (previous && previous.id !== id) this.remove(key, previous);
    const before = previous?.id === id ? previous : undefined;
    const change = this.reader.changeMark(object);
    const changed = !before || before.change !== change || before.state === 'Exempt';
    const live = origin === 'watch' && (before !== undefined || (object.metadata.generation ?? 1) === 1);
    const digest = before ?? this.#blank(id);
    const update = {
      object,
      key,
      digest,
      now,
      live,
      failing: this.reader.isFailing(object),
      paused: this.#isPaused(object),
    };
    const { nudge } = this.settings.facts;
    digest.markers = markersOf(object, typeof nudge === 'object' ? nudge.annotation : undefined);
    if (origin === 'watch') digest.seenSecond = Math.round(now / 1000);
    this.lastEventAt = now;
    this.keepsLastHandled ||= changed && keepsLastHandled(object);

    const reading: Reading = update.paused ? { state: 'Released' } : this.reader.read(object);
    if (!before) this.#meet(update, reading);
    if (changed) this.#allow(digest, this.reader.ownTimeoutMs(object), now);
    const state = this.#follower.advance(update, reading, changed);
    if (changed) this.#noteChange(update, change);
    this.#setState(digest, state);
    if (state === 'Exempt') this.#forget(key, digest);
    else this.#trackBesidesChanges(update);
    return digest;
  }

  /** The object no longer counts, which is no answer. */
  remove(key: string, digest: ObjectDigest): void {
    this.#forget(key, digest);
    if (--this.counts[digest.state] === 0) this.revision++;
  }

  /** The object is gone. If it was waiting for its finalizer, that was the answer. */
  deleted(key: string, digest: ObjectDigest, now: Monotonic): void {
    const wait = this.changes.get(key);
    if (wait?.signal === 'Deletion') this.#follower.finish(wait, now);
    this.#allow(digest, 0, now);
    this.remove(key, digest);
  }

  /** Work on what the object owns shows that its reconcile is going on. */
  extend(key: string, now: Monotonic): void {
    this.#follower.extend(key, now);
  }

  /** Trusts a signal that an earlier leader saw working, if it still applies. */
  recall(signal: Signal): void {
    const { expression, heartbeat, request, canary } = this.settings.progress;
    const needs: Partial<Record<Signal, unknown>> = {
      Expression: expression,
      Heartbeat: heartbeat,
      Request: request ?? canary,
    };
    const applies =
      signal in needs
        ? needs[signal] !== undefined
        : ['ObservedGeneration', 'Conditions', 'LastHandled', 'Deletion'].includes(signal);
    if (applies && this.reader.allows(signal)) this.answers.shown.add(signal);
  }

  /** Another image may ignore edits that this one answered. */
  forgetEdits(): void {
    this.#follower.fields.forgetAnswers();
  }

  /** For a look too short to see a wait grow old: dates each one that a list showed by its object's own time stamp. */
  backdate(toMonotonic: (time: WallTime) => Monotonic): void {
    for (const waits of [this.changes, this.timers.requests, this.timers.dueDates]) {
      const dated = [...waits.values()].map((wait) => {
        if (wait.live || wait.since !== wait.began || wait.changedAt === NO_DATE) return wait;
        const began = earliest(wait.began, toMonotonic(wait.changedAt));
        return { ...wait, began, since: wait.doubt === 'Acknowledged' ? wait.since : began };
      });
      waits.clear();
      for (const wait of dated.sort((a, b) => a.since - b.since)) waits.set(wait.key, wait);
    }
    this.answers.lastAt = latest(this.answers.lastAt, toMonotonic(this.answers.listedAt));
  }

  *waits(): Generator<Wait> {
    for (const waits of [this.changes, ...this.timers.waits]) yield* waits.values();
  }

  /** Whether the controller has answered edits of these very fields before. */
  isFamiliar({ edit }: Wait, digest: ObjectDigest | undefined): boolean {
    return edit !== undefined && digest !== undefined && this.#follower.fields.isFamiliar(edit.before, digest.spec);
  }

  /** Whether this fresh copy of the object still lacks the answer that `wait` is for. */
  stillWaiting(wait: Wait, object: KubeObject): boolean {
    if (markOfUid(object.metadata.uid) !== wait.id || this.#isPaused(object)) return false;
    if (!isChange(wait) && wait.signal !== 'Deletion') return this.timers.stillWaiting(wait, object);
    const { state } = this.reader.read(object);
    const seemsAnswered = state === 'CaughtUp' && !this.unshown.waits.includes(wait);
    return !seemsAnswered && state !== 'Released' && this.reader.answerMark(object) === wait.mark;
  }

  #allow(digest: ObjectDigest, extraMs: number, now: Monotonic): void {
    const until = plus(now, digest.extraMs);
    if (extraMs < digest.extraMs && until > this.withdrawn.until) this.withdrawn = { extraMs: digest.extraMs, until };
    digest.extraMs = extraMs;
  }

  #blank(id: number): ObjectDigest {
    this.counts.Exempt++;
    // No spread: it would put some fields in a second allocation.
    return {
      id,
      change: 0,
      state: 'Exempt',
      spec: '',
      markers: 0,
      extraMs: 0,
      answeredMarkers: 0,
      answeredBy: undefined,
      dueDate: undefined,
      seenSecond: -1,
    };
  }

  /** What an object that is new to us says about its past. */
  #meet({ object, digest, live }: Update, { state }: Reading): void {
    digest.answeredMarkers =
      !live && relabelledSinceAnswer(object, state !== 'CaughtUp') ? ~digest.markers : digest.markers;
    if (state === 'Untouched' || live) return;
    digest.answeredBy = this.answers.statusManager(object, this.settings.fieldManagers);
    if (digest.answeredBy === undefined) return;
    this.answers.servedNamespaceOf(object);
    this.answers.listedAt = latest(this.answers.listedAt, statusWrittenAt(object));
  }

  #noteChange({ object, digest, live, now }: Update, change: number): void {
    digest.change = change;
    digest.spec = this.#follower.fields.print(object);
    if (!live) return;
    this.changeCount++;
    this.lastChangeAt = now;
  }

  #trackBesidesChanges(update: Update): void {
    const { object, key, digest, now, failing } = update;
    if (failing !== this.failing.has(key)) {
      if (failing) this.failing.set(key, now);
      else this.failing.delete(key);
      this.revision++;
    }
    this.timers.see(update);
    if (!object.metadata.deletionTimestamp) return;
    if (digest.state !== 'Failed' || !failing) this.failedDeletions.delete(key);
    else if (!this.failedDeletions.has(key)) this.failedDeletions.set(key, this.timers.begin(update, 'Deletion', 0));
  }

  #setState(digest: ObjectDigest, state: ObjectDigest['state']): void {
    if (digest.state === state) return;
    this.counts[digest.state]--;
    if (this.counts[state]++ === 0) this.revision++;
    digest.state = state;
  }

  #forget(key: string, digest: ObjectDigest): void {
    digest.dueDate = undefined;
    if (this.unshown.forget(key)) this.revision++;
    for (const entries of [this.changes, this.failedDeletions, this.failing, ...this.timers.waits]) {
      if (entries.delete(key)) this.revision++;
    }
  }
}
