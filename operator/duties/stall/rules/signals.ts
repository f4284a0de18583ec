// Progress signals: what one version of one object says about whether the controller has answered.
import { isDeepStrictEqual } from 'node:util';
import { compilePredicate, type Predicate } from '../../../api/cel.ts';
import { parseDuration } from '../../../api/duration.ts';
import { isRecord, splitPath, valueAt } from '../../../api/field-path.ts';
import type { Progress } from '../../../api/kind-schema.ts';
import { groupOf, type KubeObject } from '../../../api/objects.ts';
import type { Resource } from '../../../api/resources.ts';
import { asGeneration, conditionGeneration, reportsFailure } from '../../../model/conditions.ts';
import { LAST_HANDLED_SUFFIX, statusWrittenAt } from '../../../model/managed-fields.ts';
import { NO_DATE, parseTime, type WallTime } from '../../../model/time.ts';
import { markOf, timelessMarkOf } from './marks.ts';

export type Signal = Exclude<NonNullable<Progress['signal']>, 'Auto' | 'None'> | 'Request' | 'DueDate';

/** The signals that say whether a new object or a new spec was answered. */
export const CHANGE_SIGNALS: readonly Signal[] = ['ObservedGeneration', 'Conditions', 'LastHandled', 'Expression'];

/**
 * `Ahead`: it claims a later generation than its own, as after a restore. `Untouched`: it bears no mark of any
 * controller. `Unknown`: it has no usable signal. `Released`: it is being deleted, and is no longer the controller's.
 */
export type Reading =
  | { state: 'CaughtUp' | 'Behind' | 'Ahead'; signal: Signal }
  | { state: 'Untouched' | 'Unknown' | 'Released'; signal?: undefined };

/** Annotations beside the last-handled one that do not mean that a handler is at work. */
const BOOKKEEPING = /\/(last-handled-configuration|touch-dummy|[a-z]+-managed)$/;
const UNKNOWN: Reading = { state: 'Unknown' };

function outcome(signal: Signal, caughtUp: boolean | undefined): Reading {
  return caughtUp === undefined ? UNKNOWN : { state: caughtUp ? 'CaughtUp' : 'Behind', signal };
}

function without(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return undefined;
  return isRecord(value) && key in value ? { ...value, [key]: without(value[key], rest) } : value;
}

export class SignalReader {
  readonly #progress: Progress;
  readonly #resource: Resource;
  readonly #expression: Predicate | undefined;
  readonly #paths = new Map<string, string[]>();
  #lastHandledKey: string | undefined;

  constructor(resource: Resource, progress: Progress = {}) {
    this.#resource = resource;
    this.#progress = progress;
    this.#lastHandledKey = progress.lastHandledAnnotation;
    if (progress.expression && this.allows('Expression')) this.#expression = compilePredicate(progress.expression);
  }

  /** The signals of a change exclude each other once one is named. The others go with any. */
  allows(signal: Signal): boolean {
    const named = this.#progress.signal ?? 'Auto';
    return named !== 'None' && (named === 'Auto' || named === signal || !CHANGE_SIGNALS.includes(signal));
  }

  /** Changes when somebody asks for something new. Without a status subresource, the generation also counts answers. */
  changeMark({ metadata, spec }: KubeObject): number {
    if (this.#resource.statusSubresource !== false && metadata.generation !== undefined) return metadata.generation;
    return markOf([spec, metadata.deletionTimestamp !== undefined]);
  }

  /** Changes with status or a progress marker. Left out are time stamps and heartbeats, which timers move, and echoes. */
  answerMark(object: KubeObject): number {
    const { heartbeat, request, canary } = this.#progress;
    const paths = [heartbeat?.path, request?.echo, canary?.echo].flatMap((path) =>
      path === undefined ? [] : [this.#keysOf(path)],
    );
    const status = valueAt(paths.reduce<unknown>(without, object), ['status']);
    return timelessMarkOf([status, object.metadata.finalizers, this.#progressAnnotations(object)]);
  }

  /** The controller has tried and failed, or is retrying. The same failure again writes nothing new. */
  isFailing(object: KubeObject): boolean {
    return reportsFailure(object) || this.#progressAnnotations(object).some(([key]) => !BOOKKEEPING.test(key));
  }

  /** Undefined while nothing has been requested. */
  request(object: KubeObject, isCanary: boolean): { echoed: boolean; echo: unknown } | undefined {
    const paths = isCanary ? this.#progress.canary : this.#progress.request;
    const sent = this.#valueAt(object, paths?.field);
    const echo = this.#valueAt(object, paths?.echo);
    return sent === undefined ? undefined : { echoed: sent === echo, echo };
  }

  heartbeat(object: KubeObject): unknown {
    return this.allows('Heartbeat') ? this.#valueAt(object, this.#progress.heartbeat?.path) : undefined;
  }

  dueDate(object: KubeObject): WallTime | undefined {
    return this.allows('DueDate') ? parseTime(this.#valueAt(object, this.#progress.dueDate)) : undefined;
  }

  /** The time that the object itself allows its reconcile: a Go duration, or seconds. */
  ownTimeoutMs(object: KubeObject): number {
    for (const path of this.#progress.objectTimeout ?? []) {
      const value = this.#valueAt(object, path);
      const ms =
        typeof value === 'number' ? value * 1000 : typeof value === 'string' ? parseDuration(value) : undefined;
      if (ms !== undefined && ms > 0) return ms;
    }
    return 0;
  }

  read(object: KubeObject): Reading {
    if (object.metadata.deletionTimestamp) {
      return this.allows('Deletion') && this.#holdsFinalizer(object)
        ? outcome('Deletion', false)
        : { state: 'Released' };
    }
    const reading = this.#expression
      ? outcome('Expression', this.#expression(object))
      : (this.#readLastHandled(object) ?? this.#readGeneration(object));
    return reading.state !== 'CaughtUp' && this.#untouched(object) ? { state: 'Untouched' } : reading;
  }

  #valueAt(object: KubeObject, path: string | undefined): unknown {
    return path === undefined ? undefined : valueAt(object, this.#keysOf(path));
  }

  #keysOf(path: string): string[] {
    return this.#paths.getOrInsertComputed(path, splitPath);
  }

  /** Unless one is named, only a finalizer in the kind's own API group is taken to be the controller's. */
  #holdsFinalizer({ metadata }: KubeObject): boolean {
    const { finalizer } = this.#progress;
    const group = groupOf(this.#resource.apiVersion);
    return (metadata.finalizers ?? []).some((name) =>
      finalizer ? name === finalizer : group !== '' && name.includes(group),
    );
  }

  #untouched(object: KubeObject): boolean {
    if (this.#progressAnnotations(object).length > 0) return false;
    // A status that the CRD gives by default has no writer.
    return (
      !isRecord(object.status) ||
      (Boolean(object.metadata.managedFields?.length) && statusWrittenAt(object) === NO_DATE)
    );
  }

  #progressAnnotations({ metadata }: KubeObject): [string, string][] {
    const prefix = this.#lastHandledKey?.slice(0, this.#lastHandledKey.indexOf('/') + 1);
    return prefix ? Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith(prefix)) : [];
  }

  #readLastHandled(object: KubeObject): Reading | undefined {
    const { annotations } = object.metadata;
    if (!annotations || !this.allows('LastHandled')) return undefined;
    if (!this.#lastHandledKey || !(this.#lastHandledKey in annotations)) {
      // The prefix is the controller author's choice.
      const found = Object.keys(annotations).find((key) => key.endsWith(LAST_HANDLED_SUFFIX));
      if (!found) return undefined;
      this.#lastHandledKey = found;
    }
    try {
      const handled: unknown = JSON.parse(annotations[this.#lastHandledKey] ?? '');
      return outcome('LastHandled', isDeepStrictEqual(valueAt(handled, ['spec']) ?? {}, object.spec ?? {}));
    } catch {
      return UNKNOWN;
    }
  }

  #readGeneration({ metadata, status }: KubeObject): Reading {
    const { generation } = metadata;
    if (generation === undefined || !isRecord(status) || this.#resource.statusSubresource === false) return UNKNOWN;
    const top = this.allows('ObservedGeneration') ? asGeneration(status.observedGeneration) : undefined;
    if (top === generation) return outcome('ObservedGeneration', true);
    const nested = this.allows('Conditions') ? conditionGeneration(status) : undefined;
    if (nested === generation) return outcome('Conditions', true);
    const claimed = top ?? nested;
    // A hash says nothing.
    if (claimed === undefined || Number.isNaN(claimed)) return UNKNOWN;
    return {
      state: claimed < generation ? 'Behind' : 'Ahead',
      signal: top === undefined ? 'Conditions' : 'ObservedGeneration',
    };
  }
}
