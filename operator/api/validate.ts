// Checks a policy offline, as the API server and then the operator would.
import * as Type from 'typebox';
import type { TSchema } from 'typebox';
import type { ErrorObject } from 'ajv';
import { ClusterPolicySpec } from './cluster-policy-schema.ts';
import { compileSchema } from './compile-schema.ts';
import { DURATION_PATTERN } from './duration.ts';
import type { Keys } from './field-path.ts';
import { API_VERSION } from './names.ts';
import { PolicySpec } from './policy-schema.ts';
import { choice, dnsLabel, objectName, optional, record } from './schema-parts.ts';
import { RULES } from './schema-rules.ts';
import { checkSemantics, type PolicyProblem } from './semantics.ts';

export const PolicyDocument = record('Declares the limits that one controller must meet.', {
  apiVersion: choice('The API version.', [API_VERSION]),
  kind: choice('The kind.', ['WatchPolicy']),
  metadata: Type.Object({ name: objectName('Its name.'), namespace: optional(dnsLabel("The target's namespace.")) }),
  spec: PolicySpec,
  status: optional(Type.Object({})),
});

export const ClusterPolicyDocument = record('Gives many controllers a policy each.', {
  apiVersion: choice('The API version.', [API_VERSION]),
  kind: choice('The kind.', ['ClusterWatchPolicy']),
  metadata: Type.Object({ name: objectName('Its name.') }),
  spec: optional(ClusterPolicySpec),
  status: optional(Type.Object({})),
});

function locationOf({ instancePath }: ErrorObject): Keys {
  const steps = instancePath.split('/').slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}

function explain(error: ErrorObject): PolicyProblem {
  const path = locationOf(error);
  const params = error.params as Record<string, string> & { allowedValues: string[] };
  const schema = error.parentSchema as { pattern?: string; properties?: object } | undefined;
  if (error.keyword === 'additionalProperties') {
    const unknownField = params.additionalProperty ?? '';
    return {
      path: [...path, unknownField],
      message: 'unknown field',
      unknownField,
      allowed: Object.keys(schema?.properties ?? {}),
    };
  }
  if (error.keyword === 'required') return { path: [...path, params.missingProperty ?? ''], message: 'is required' };
  if (error.keyword === 'enum') {
    const allowed = params.allowedValues;
    return { path, message: `must be one of ${allowed.join(', ')}`, unknownField: String(error.data), allowed };
  }
  if (schema?.pattern === DURATION_PATTERN && error.keyword !== RULES) {
    return { path, message: `${JSON.stringify(error.data)} is not a duration such as 90s or 1h30m (units: s, m, h)` };
  }
  if (error.keyword === 'pattern' && schema?.pattern?.startsWith('^[a-z0-9](')) {
    const dots = schema.pattern.includes('.') ? ', dots' : '';
    return {
      path,
      message: `may hold only lower-case letters, digits${dots} and dashes, with a letter or digit at each end`,
    };
  }
  if (error.keyword === 'type' && params.type === 'string' && typeof error.data !== 'object') {
    return { path, message: 'must be text: put the value in quotes' };
  }
  return { path: error.propertyName ? [...path, error.propertyName] : path, message: error.message ?? 'is not valid' };
}

/** Problems of any value against any of our schemas, CEL rules included. */
export function checkSchema(schema: TSchema, value: unknown): PolicyProblem[] {
  const validate = compileSchema(schema);
  if (validate(value)) return [];
  return (validate.errors ?? []).filter(({ keyword }) => keyword !== 'propertyNames').map(explain);
}

/** The API server drops a field that is null, as YAML reads a key with nothing under it. */
export function withoutNulls<T>(document: T): T {
  return JSON.parse(JSON.stringify(document ?? {}), function (this: unknown, _key, value: unknown) {
    return value === null && !Array.isArray(this) ? undefined : value;
  }) as T;
}

export function checkClusterPolicy(document: unknown): PolicyProblem[] {
  return checkSchema(ClusterPolicyDocument, withoutNulls(document));
}

/** Use the policy as `withoutNulls` gives it. */
export function checkPolicy(document: unknown): PolicyProblem[] {
  const policy = withoutNulls(document);
  const problems = checkSchema(PolicyDocument, policy);
  return problems.length > 0 ? problems : checkSemantics((policy as { spec: PolicySpec }).spec);
}
