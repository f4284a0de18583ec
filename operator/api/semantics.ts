// What a schema cannot say about a policy. The operator runs these too, since the API server does not.
import { compilePredicate } from './cel.ts';
import { splitPath, type Keys } from './field-path.ts';
import type { KindRule } from './kind-schema.ts';
import { sameKind } from './objects.ts';
import type { PolicySpec } from './policy-schema.ts';

export interface PolicyProblem {
  path: Keys;
  message: string;
  /** The key or value that is not known, and those that are, for suggesting a near miss. */
  unknownField?: string;
  allowed?: string[];
}

/** What `attempt` throws, as a problem at this place. */
function thrownAt(path: Keys, attempt: () => unknown): PolicyProblem[] {
  try {
    attempt();
    return [];
  } catch (error) {
    return [{ path, message: (error as Error).message.split('\n')[0] ?? '' }];
  }
}

export function checkExpression(path: Keys, text: string | undefined): PolicyProblem[] {
  return text === undefined ? [] : thrownAt(path, () => compilePredicate(text));
}

function checkCanary(path: Keys, { progress, timeouts }: KindRule): PolicyProblem[] {
  if (!progress?.canary) return [];
  const problems: PolicyProblem[] = [];
  const [first, second, ...rest] = splitPath(progress.canary.field);
  const writable =
    first === 'spec' ? second !== undefined : first === 'metadata' && second === 'annotations' && rest.length === 1;
  if (!writable || progress.canary.field.includes('[*]')) {
    problems.push({ path: [...path, 'field'], message: 'must be one spec field or metadata.annotations["key"]' });
  }
  if (!timeouts?.reconcile) problems.push({ path, message: 'needs timeouts.reconcile, the time allowed for the echo' });
  return problems;
}

function checkKind(rule: KindRule, index: number, all: KindRule[]): PolicyProblem[] {
  const path = ['spec', 'kinds', index];
  const first = all.findIndex((other) => sameKind(other, rule));
  return [
    ...(first < index ? [{ path: [...path, 'kind'], message: `repeats spec.kinds[${first}]` }] : []),
    ...checkExpression([...path, 'ignoreWhen'], rule.ignoreWhen),
    ...checkExpression([...path, 'progress', 'expression'], rule.progress?.expression),
    ...checkCanary([...path, 'progress', 'canary'], rule),
  ];
}

/** Problems in a spec that already fits the schema. */
export function checkSemantics(spec: PolicySpec): PolicyProblem[] {
  const windows = (spec.restart?.windows ?? []).flatMap(({ timeZone }, index) =>
    timeZone === undefined
      ? []
      : thrownAt(['spec', 'restart', 'windows', index, 'timeZone'], () => new Intl.DateTimeFormat('en', { timeZone })),
  );
  return [
    ...(spec.kinds ?? []).flatMap(checkKind),
    ...windows,
    ...checkExpression(['spec', 'restart', 'holdWhen'], spec.restart?.holdWhen),
  ];
}
