import type { Selector } from '../api/kind-schema.ts';

type Requirement = NonNullable<Selector['matchExpressions']>[number];

const EXISTENCE = /^(!?) ?([\w./-]+)$/;
const EQUALITY = /^([\w./-]+) ?(==|=|!=) ?([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+) (in|notin) ?\(([\w., -]*)\)$/;
/** Everything up to the next comma outside parentheses. */
const REQUIREMENT = /(?:[^,(]|\([^()]*\)?)+/g;

function parseRequirement(text: string): Requirement | undefined {
  const [, negated, bareKey] = EXISTENCE.exec(text) ?? [];
  if (bareKey) return { key: bareKey, operator: negated ? 'DoesNotExist' : 'Exists' };
  const [, key, operator = '', values = ''] = EQUALITY.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  if (!key) return undefined;
  return {
    key,
    operator: ['!=', 'notin'].includes(operator) ? 'NotIn' : 'In',
    values: values.split(',').map((value) => value.trim()),
  };
}

/** A label selector as `kubectl -l` takes it, or undefined if the text is not one. */
export function parseSelector(text: string): Selector | undefined {
  const parts = text.replace(/\s+/g, ' ').match(REQUIREMENT) ?? [];
  const matchExpressions = parts.map((part) => parseRequirement(part.trim()));
  return matchExpressions.every((requirement) => requirement !== undefined) ? { matchExpressions } : undefined;
}
