import validRange from 'semver/ranges/valid.js';
import { isRecord, type Keys } from '../../api/field-path.ts';
import { Profile } from '../../api/profile-schema.ts';
import { checkExpression, type PolicyProblem } from '../../api/semantics.ts';
import { checkSchema } from '../../api/validate.ts';
import { withHint } from '../input/near-miss.ts';

const EXPRESSION_FIELDS = ['ignoreWhen', 'expression', 'when'];

/** Version ranges and CEL, wherever the schema allows them. */
function checkTexts(value: unknown, path: Keys): PolicyProblem[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => checkTexts(item, [...path, index]));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => checkTexts(inner, [...path, key]));
  if (typeof value !== 'string') return [];
  const field = String(path.at(-1));
  if (EXPRESSION_FIELDS.includes(field)) return checkExpression(path, value);
  return field === 'versions' && validRange(value) === null
    ? [{ path, message: 'is not a semver range such as ">=1.2.0"' }]
    : [];
}

export function checkProfile(value: unknown): PolicyProblem[] {
  const problems = checkSchema(Profile, value).map(withHint);
  return problems.length > 0 ? problems : checkTexts(value, []);
}
