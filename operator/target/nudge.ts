import { formatPath, patchAt } from '../api/field-path.ts';
import { splitKey } from '../api/objects.ts';
import type { Resource } from '../api/resources.ts';
import type { Hold, NudgeGate, WriteGate } from '../model/gates.ts';
import { describeGrant } from '../model/grants.ts';
import { mayNudgeIn } from '../model/reach.ts';
import { hasCode } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import { targetMayWrite, type PolicyContext } from './context.ts';

/** What stands before any write to an object that the target handles. */
export async function writeHold(
  { config }: Pick<Platform, 'config'>,
  context: Pick<PolicyContext, 'readOnly' | 'targetMay'>,
  resource: Resource,
  namespace: string | undefined,
): Promise<Hold<WriteGate> | undefined> {
  if (context.readOnly) return context.readOnly;
  if (!mayNudgeIn(config, namespace)) {
    const message = `The operator may only read in namespace ${namespace}. Add it to the Helm value nudgeNamespaces.`;
    return { gate: 'OutOfScope', message };
  }
  if (await targetMayWrite(context, resource, namespace)) return undefined;
  const message = `The target's ServiceAccount may not patch ${resource.plural}, so neither do we.`;
  return { gate: 'TargetForbidden', message };
}

/** Writes the time into one field of an object, if the target may patch that object itself. */
export async function stampField(
  { kube, clock, config }: Platform,
  context: PolicyContext,
  resource: Resource,
  key: string,
  field: readonly string[],
): Promise<Hold<NudgeGate> | undefined> {
  const name = splitKey(key);
  const hold = await writeHold({ config }, context, resource, name.namespace);
  if (hold) return hold;
  try {
    await kube.patch(resource, name, patchAt(field, new Date(clock.wall()).toISOString()));
  } catch (error) {
    if (hasCode(error, 403)) return { gate: 'MissingGrant', message: describeGrant(resource, ['patch']) };
    if (hasCode(error, 400, 422))
      return {
        gate: 'Refused',
        message: `The API server refuses our change to ${formatPath(field)} of ${resource.kind} ${key}.`,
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
): Promise<Hold<NudgeGate> | undefined> {
  return stampField(platform, context, resource, key, ['metadata', 'annotations', annotation]);
}
