// results.json: which version of which controller passed which step. docs/controllers.md is generated from it.
import { readFileSync, writeFileSync } from 'node:fs';

export const STEPS = {
  install: 'Install',
  ordinaryLife: 'Ordinary life',
  idleDeadWatch: 'Dead watch, idle',
  busyDeadWatch: 'Dead watch, change waiting',
  frozenProcess: 'Frozen process',
  revokedRight: 'Revoked right',
};
export type StepName = keyof typeof STEPS;

export interface StepResult {
  outcome: 'passed' | 'failed' | 'inapplicable';
  /** Seconds from the fault until the pod is evicted. */
  evictedAfter?: number;
  /** From the fault until a new change is answered. */
  seconds?: number;
}

export interface Result {
  product: string;
  profile: string;
  version: string;
  steps: Partial<Record<StepName, StepResult>>;
  /** Its own cases, by title. */
  cases?: Record<string, StepResult>;
}

const FILE = new URL('results.json', import.meta.url);

export function readResults(): Result[] {
  return JSON.parse(readFileSync(FILE, 'utf8')) as Result[];
}

export function conforms({ steps, cases = {} }: Result): boolean {
  const results = [...Object.keys(STEPS).map((step) => steps[step as StepName]), ...Object.values(cases)];
  return results.every((result) => (result?.outcome ?? 'failed') !== 'failed');
}

export function describeResult({ outcome, evictedAfter, seconds }: StepResult): string {
  const evicted = evictedAfter === undefined ? '' : ` (evicted at ${evictedAfter} s)`;
  return seconds === undefined ? outcome : `${outcome}, ${seconds} s${evicted}`;
}

/** Replaces the earlier result of the same version, or after a partial run only the steps that were played. */
export function recordResult(played: Result, run: 'whole' | 'partial'): void {
  const key = ({ product, version }: Result): string => `${product} ${version}`;
  const kept = run === 'partial' ? readResults().find((one) => key(one) === key(played)) : undefined;
  const latest = { ...played, steps: { ...kept?.steps, ...played.steps }, cases: { ...kept?.cases, ...played.cases } };
  const merged = new Map([...readResults(), latest].map((result) => [key(result), result]));
  const lines = [...merged.values()].sort((a, b) => key(a).localeCompare(key(b))).map((one) => JSON.stringify(one));
  writeFileSync(FILE, `[\n${lines.join(',\n')}\n]\n`);
}
