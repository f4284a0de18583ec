// Reads status conditions and observedGeneration in the shapes that controllers really write.
import { isRecord, valueAt } from '../api/field-path.ts';
import type { KubeObject } from '../api/objects.ts';
import { parseTime, type WallTime } from './time.ts';

const MAX_NESTING = 4;
const HEALTHY_WHEN_TRUE = new Set(['Ready', 'Available', 'Synced', 'Accepted', 'Reconciled']);
const HEALTHY_WHEN_FALSE = new Set(['Stalled', 'Failed', 'Error', 'Degraded', 'NotReady']);
const FAILURE_WORD = /fail|error|invalid/i;
const FAILURE_FIELDS = ['error', 'errorMessage', 'failureMessage', 'failureReason', 'lastError'];

function conditionsOf({ status }: KubeObject): Record<string, unknown>[] {
  const conditions = valueAt(status, ['conditions']);
  return Array.isArray(conditions) ? conditions.filter(isRecord) : [];
}

/** Undefined if the object has no such condition. */
export function conditionHolds(object: KubeObject, type: string): boolean | undefined {
  const condition = conditionsOf(object).find((candidate) => candidate.type === type);
  return condition && condition.status === 'True';
}

/** Since when the condition has had this status. Undefined if it has another, or no date. */
export function conditionSince(object: KubeObject, type: string, status: 'True' | 'False'): WallTime | undefined {
  return parseTime(
    conditionsOf(object).find((each) => each.type === type && each.status === status)?.lastTransitionTime,
  );
}

function isFailure({ type, status, reason, severity }: Record<string, unknown>): boolean {
  if (status === 'True') return HEALTHY_WHEN_FALSE.has(type as string);
  if (status !== 'False' || HEALTHY_WHEN_FALSE.has(type as string)) return false;
  return (
    HEALTHY_WHEN_TRUE.has(type as string) || soundsFailed(reason) || severity === 'Error' || severity === 'Warning'
  );
}

function soundsFailed(word: unknown): boolean {
  return typeof word === 'string' && FAILURE_WORD.test(word);
}

/** Whether its status says that something has failed. In doubt it says yes, which can only spare a restart. */
export function reportsFailure(object: KubeObject): boolean {
  const { status } = object;
  if (!isRecord(status)) return false;
  if (soundsFailed(status.phase) || soundsFailed(status.state)) return true;
  return FAILURE_FIELDS.some((field) => Boolean(status[field])) || conditionsOf(object).some(isFailure);
}

/** Some controllers store a string of digits. Anything else, such as a hash, gives NaN. Below 1, it was never set. */
export function asGeneration(value: unknown): number | undefined {
  if (value === undefined || value === null) return undefined;
  const isNumeric = typeof value === 'number' || (typeof value === 'string' && /^\d{1,15}$/.test(value));
  if (!isNumeric) return NaN;
  return Number(value) >= 1 ? Number(value) : undefined;
}

function newerGeneration(newest: number, condition: unknown): number {
  return Math.max(newest, asGeneration(valueAt(condition, ['observedGeneration'])) || 0);
}

/** 0 if there is none. It visits the whole of a large status, so it allocates nothing for each value. */
function newestGeneration(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null || depth > MAX_NESTING) return 0;
  let newest = 0;
  if (Array.isArray(value)) {
    for (const item of value) newest = Math.max(newest, newestGeneration(item, depth + 1));
    return newest;
  }
  for (const key in value) {
    const child = (value as Record<string, unknown>)[key];
    const isConditions = key === 'conditions' && Array.isArray(child);
    newest = Math.max(newest, isConditions ? child.reduce(newerGeneration, 0) : newestGeneration(child, depth + 1));
  }
  return newest;
}

/** The newest observedGeneration on any condition, nested ones too. Entries left by an old parent lose to it. */
export function conditionGeneration(status: unknown): number | undefined {
  return newestGeneration(status, 0) || undefined;
}
