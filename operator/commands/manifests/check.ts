import type { Expectation } from '../../podspec/outcome.ts';
import type { Match } from './match.ts';

export interface TargetCheck {
  policy: string;
  /** `Kind/name`. */
  target: string;
  ok: boolean;
  /** Why the target could not be checked. */
  problem?: string;
  expectations: Expectation[];
  /** Settings that the policy asks for and no manifest can hold. */
  notes: string[];
}

export interface CheckReport {
  ok: boolean;
  results: TargetCheck[];
}

function toResult(match: Match): TargetCheck {
  const { policy, target } = match;
  if ('problem' in match) return { policy, target, ok: false, problem: match.problem, expectations: [], notes: [] };
  const { changed, expectations } = match.tuned;
  return { policy, target, ok: !changed, expectations, notes: match.notes };
}

export function checkMatches(matches: Match[]): CheckReport {
  const results = matches.map(toResult);
  return { ok: results.every((result) => result.ok), results };
}

function formatExpectation({ name, expected, found, met }: Expectation): string[] {
  if (met) return [`  ${name}=${expected}`];
  const fault = ['missing', 'different'][found.length] ?? 'doubled';
  return [
    `  ${name} is ${fault}`,
    `    expected: ${name}=${expected}`,
    `    found:    ${found.map((value) => `${name}=${value}`).join(', ') || 'nothing'}`,
  ];
}

function formatResult({ policy, target, ok, problem, expectations, notes }: TargetCheck): string[] {
  const unchecked = !problem && expectations.length === 0 ? ['the policy sets no argument or variable here'] : [];
  return [
    `${ok ? 'ok' : 'FAIL'} ${target} (policy ${policy})`,
    ...(problem ? [`  ${problem}`] : []),
    ...expectations.flatMap(formatExpectation),
    ...[...notes, ...unchecked].map((note) => `  note: ${note}`),
  ];
}

export function formatReport({ results }: CheckReport): string {
  return results.flatMap(formatResult).join('\n');
}
