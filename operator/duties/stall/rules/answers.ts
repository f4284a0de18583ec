// What a controller has been seen to do for one kind.
import { FIELD_MANAGER } from '../../../api/names.ts';
import { splitKey, type KubeObject } from '../../../api/objects.ts';
import { changedAt, lastWriteStamp, statusWrittenAt } from '../../../model/managed-fields.ts';
import { LONG_AGO, NO_DATE, type Monotonic, type WallTime } from '../../../model/time.ts';
import type { Signal } from './signals.ts';
import type { Wait } from './wait.ts';

const MAX_SLOW_ANSWERS = 16;
const MAX_MANAGERS = 16;

export class Answers {
  /** Signals that some object has shown working. */
  readonly shown = new Set<Signal>();
  /** When it last answered in each namespace. LONG_AGO if that was before we looked. */
  readonly byNamespace = new Map<string, Monotonic>();
  /** The field managers that we have seen answer a change. */
  readonly managers = new Set<string>();
  /** The last answer to a change or a request. Its watch delivered that. */
  lastAt = LONG_AGO;
  /** When the newest change that it has answered was made. */
  newestChangeAt = LONG_AGO;
  lastEchoAt = LONG_AGO;
  /** A timer is enough for a heartbeat, so this shows a live process and not a live watch. */
  lastBeatAt = LONG_AGO;
  /** The last sign of work on an object that still waits: a reconcile is long, not stuck. */
  lastProgressAt = LONG_AGO;
  /** The newest status write that a list showed. */
  listedAt: WallTime = NO_DATE;
  /** Each is later and quicker than the one before, so the slowest of any recent period is here. */
  #slowest: { at: Monotonic; waitedMs: number }[] = [];
  /** Digests share this copy of the name, instead of each keeping its own. */
  #lastManager = '';

  add(wait: Wait, now: Monotonic): void {
    if (wait.signal === 'Heartbeat') this.lastBeatAt = now;
    else this.lastAt = now;
    if (wait.signal !== 'Heartbeat' && wait.live && wait.began > this.newestChangeAt) this.newestChangeAt = wait.began;
    this.byNamespace.set(splitKey(wait.key).namespace ?? '', now);
  }

  took(waitedMs: number, now: Monotonic): void {
    while ((this.#slowest.at(-1)?.waitedMs ?? Infinity) <= waitedMs) this.#slowest.pop();
    if (this.#slowest.push({ at: now, waitedMs }) > MAX_SLOW_ANSWERS) this.#slowest.splice(MAX_SLOW_ANSWERS / 2, 1);
  }

  /** When it last gave an answer that had taken longer than this. */
  lastSlowerThan(ms: number): Monotonic {
    return this.#slowest.findLast(({ waitedMs }) => waitedMs > ms)?.at ?? LONG_AGO;
  }

  servedNamespaceOf({ metadata: { namespace = '' } }: KubeObject): void {
    if (!this.byNamespace.has(namespace)) this.byNamespace.set(namespace, LONG_AGO);
  }

  answeredBy(manager: string): void {
    if (this.managers.size < MAX_MANAGERS) this.managers.add(manager);
  }

  /** The field manager of the status, empty if there is none. Undefined if it is not one of those that are named. */
  statusManager({ metadata }: KubeObject, named: readonly string[] | undefined): string | undefined {
    const writers = (metadata.managedFields ?? []).filter(({ subresource }) => subresource === 'status');
    if (writers.length === 0) return '';
    if (named) return writers.some(({ manager = '' }) => named.includes(manager)) ? '' : undefined;
    const manager = writers.reduce((a, b) => ((b.time ?? '') > (a.time ?? '') ? b : a)).manager ?? '';
    if (manager !== this.#lastManager) this.#lastManager = manager;
    return this.#lastManager;
  }
}

/** Whether the latest write can be the controller's. managedFields count whole seconds, so a tie can. */
export function mayBeOwnWrite(object: KubeObject, named: readonly string[] | undefined): boolean {
  const after = Math.max(changedAt(object), statusWrittenAt(object));
  return (
    named?.some((name) => name !== FIELD_MANAGER && (lastWriteStamp(object.metadata, name) ?? NO_DATE) >= after) ?? true
  );
}
