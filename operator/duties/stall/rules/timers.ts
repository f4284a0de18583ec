// Work that no edit announces: heartbeats, requests to reconcile, and due dates.
import { objectKey, type KubeObject } from '../../../api/objects.ts';
import { earliest, NO_DATE, type Monotonic, type WallTime } from '../../../model/time.ts';
import type { Answers } from './answers.ts';
import type { ObjectDigest, Update } from './kind-tracker.ts';
import { markOf } from './marks.ts';
import type { KindSettings } from './settings.ts';
import type { SignalReader } from './signals.ts';
import { changeFacts, type Wait } from './wait.ts';

const NO_DUE_DATE = Infinity as WallTime;

export class Timers {
  /** Each of these is in the order of `since`. */
  readonly heartbeats = new Map<string, Wait>();
  readonly requests = new Map<string, Wait>();
  readonly dueDates = new Map<string, Wait>();
  readonly waits = [this.heartbeats, this.requests, this.dueDates];
  /** No due date that has yet to pass is earlier. */
  nextDueDate = NO_DUE_DATE;
  readonly #settings: KindSettings;
  readonly #reader: SignalReader;
  readonly #answers: Answers;
  readonly #changed: () => void;

  constructor(settings: KindSettings, reader: SignalReader, answers: Answers, changed: () => void) {
    this.#settings = settings;
    this.#reader = reader;
    this.#answers = answers;
    this.#changed = changed;
  }

  see(update: Update): void {
    const { progress } = this.#settings;
    // Many controllers keep these fields only while all is well.
    const inGoodStanding = !update.failing && !update.object.metadata.deletionTimestamp;
    if (progress.heartbeat) this.#seeHeartbeat(update, inGoodStanding);
    if (progress.request ?? progress.canary) this.#seeRequest(update);
    if (progress.dueDate) this.#seeDueDate(update, inGoodStanding);
  }

  /** Starts a wait for each due date that has passed. Only then does it walk the objects. */
  passTime(objects: ReadonlyMap<string, ObjectDigest>, wall: WallTime, now: Monotonic): void {
    if (wall < this.nextDueDate) return;
    this.nextDueDate = NO_DUE_DATE;
    for (const [key, { id, dueDate, extraMs }] of objects) {
      if (dueDate === undefined || this.dueDates.has(key)) continue;
      if (dueDate > wall) this.nextDueDate = earliest(this.nextDueDate, dueDate);
      else {
        const times = { began: now, since: now, changedAt: dueDate, live: false };
        this.dueDates.set(key, { key, id, signal: 'DueDate', mark: dueDate, extraMs, ...times });
      }
    }
  }

  stillWaiting({ signal, mark }: Wait, object: KubeObject): boolean {
    if (signal === 'Request') return this.#request(object)?.echoed === false;
    if (this.#reader.isFailing(object)) return false;
    return mark === (signal === 'DueDate' ? this.#reader.dueDate(object) : markOf(this.#reader.heartbeat(object)));
  }

  begin({ object, key, digest, now, live }: Update, signal: Wait['signal'], mark: number): Wait {
    this.#changed();
    const { id, extraMs } = digest;
    // A heartbeat comes with every event of some kinds, so it skips what only a change needs.
    const facts = signal === 'Heartbeat' ? { changedAt: NO_DATE } : changeFacts(object);
    return { ...facts, key, id, signal, began: now, since: now, live, mark, extraMs };
  }

  #request(object: KubeObject): ReturnType<SignalReader['request']> {
    return this.#reader.request(object, objectKey(object.metadata) === this.#settings.canary?.key);
  }

  #seeHeartbeat(update: Update, inGoodStanding: boolean): void {
    const { object, key, digest, now } = update;
    const beat = inGoodStanding ? this.#reader.heartbeat(object) : undefined;
    const wait = this.heartbeats.get(key);
    const mark = markOf(beat);
    if (wait?.mark === mark) return;
    this.#end(this.heartbeats, key);
    if (beat === undefined) return;
    if (wait) {
      this.#answers.shown.add('Heartbeat');
      this.#answers.add(wait, now);
      // Only a beat that had been missed shows a backlog.
      if (now - wait.since > (this.#settings.heartbeatMs ?? Infinity)) this.#answers.took(now - wait.since, now);
      digest.answeredMarkers = digest.markers;
    }
    // For a heartbeat, `live` is that we have seen it beat.
    this.heartbeats.set(key, this.begin({ ...update, live: wait !== undefined }, 'Heartbeat', mark));
  }

  #seeRequest(update: Update): void {
    const { object, key, now } = update;
    const request = this.#request(object);
    const wait = this.requests.get(key);
    const mark = markOf(request?.echo);
    if (request?.echoed) this.#answers.shown.add('Request');
    if (wait && request && (request.echoed || mark !== wait.mark)) {
      this.#answers.add(wait, now);
      this.#answers.took(now - wait.since, now);
      this.#answers.lastEchoAt = now;
    } else if (wait && request) return;
    this.#end(this.requests, key);
    if (request && !request.echoed) this.requests.set(key, this.begin(update, 'Request', mark));
  }

  #seeDueDate({ object, key, digest }: Update, inGoodStanding: boolean): void {
    const dueDate = inGoodStanding ? this.#reader.dueDate(object) : undefined;
    if (dueDate === digest.dueDate) return;
    digest.dueDate = dueDate;
    this.#end(this.dueDates, key);
    if (dueDate === undefined || dueDate >= this.nextDueDate) return;
    this.nextDueDate = dueDate;
    this.#changed();
  }

  #end(waits: Map<string, Wait>, key: string): void {
    if (waits.delete(key)) this.#changed();
  }
}
