import { patchAt } from '../api/field-path.ts';
import { splitKey } from '../api/objects.ts';
import type { Hold, Platform, PolicyContext } from '../controller/contract.ts';
import type { Resource } from '../kube/contract.ts';
import { hasCode } from '../kube/errors.ts';
import { describeGrant } from '../rbac/grants.ts';

/** Writes the time into one field of an object, if the target may patch that object itself. */
export async function stampField(
  { kube, clock }: Platform,
  context: PolicyContext,
  resource: Resource,
  key: string,
  field: readonly string[],
): Promise<Hold | undefined> {
  if (context.readOnly) return context.readOnly;
  const name = splitKey(key);
  const mayWrite =
    (await context.targetMay('patch', resource, name.namespace)) ||
    (await context.targetMay('update', resource, name.namespace));
  if (!mayWrite)
    return {
      gate: 'TargetForbidden',
      message: `The target's ServiceAccount may not patch ${resource.plural}, so neither do we.`,
    };
  try {
    await kube.patch(resource, name, patchAt(field, new Date(clock.wall()).toISOString()));
  } catch (error) {
    if (hasCode(error, 403)) return { gate: 'MissingGrant', message: describeGrant(resource, ['patch']) };
    if (hasCode(error, 400, 422))
      return {
        gate: 'Refused',
        message: `The API server refuses our change to ${field.join('.')} of ${resource.kind} ${key}.`,
      };
    if (!hasCode(error, 404)) throw error;
  }
  return undefined;
}

export function nudge(
  platform: Platform,
  context: PolicyContext,
  resource: Resource,
  key: string,
  annotation: string,
): Promise<Hold | undefined> {
  return stampField(platform, context, resource, key, ['metadata', 'annotations', annotation]);
}
