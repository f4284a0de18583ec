// Looks, just before a disruption, for work that it would destroy.
import { compilePredicate } from '../api/cel.ts';
import { objectKey, sameKind, type KindReference, type KubeObject } from '../api/objects.ts';
import type { TargetKey, WatchPolicy } from '../api/policy.ts';
import type { Profile } from '../api/profile-schema.ts';
import type { Hold } from '../model/gates.ts';
import { describeGrant } from '../model/grants.ts';
import { listScopes, readable } from '../model/reach.ts';
import { hasCode } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import type { PolicyContext } from './context.ts';

export type GuardContext = Pick<PolicyContext, 'kinds' | 'targetMay'> & {
  policy: WatchPolicy;
  target: { key: TargetKey; profile: Pick<Profile, 'workInFlight'> };
};

/** Work that is itself overdue will not finish, so waiting for it would hold the cure for ever. */
export type IsOverdue = (object: KubeObject, kind: KindReference) => boolean;

interface Guard extends KindReference {
  when: string;
  why: string;
}

function held(message: string): Hold<'WorkInFlight'> {
  return { gate: 'WorkInFlight', message };
}

async function check(
  { kube, config }: Platform,
  context: GuardContext,
  guard: Guard,
  isOverdue?: IsOverdue,
): Promise<Hold<'WorkInFlight'> | undefined> {
  const watched = context.kinds.find(({ rule }) => sameKind(rule, guard));
  const resource = watched?.resource ?? (await kube.resolve(guard));
  if (!resource) return undefined;
  const everywhere = !config.namespaceScoped && (await context.targetMay('list', resource, undefined));
  const widest = everywhere ? listScopes(readable(config)) : [context.target.key.namespace];
  const scope = (watched ?? context.kinds[0])?.namespaces ?? widest;
  const inFlight = compilePredicate(guard.when);
  for (const namespace of resource.namespaced ? scope : [undefined]) {
    // The controller cannot be working on what it may not list.
    if (!(await context.targetMay('list', resource, namespace))) continue;
    try {
      for await (const object of kube.list(resource, { namespace, stream: 'List' })) {
        if (isOverdue?.(object, guard)) continue;
        const verdict = inFlight(object);
        const name = `${guard.kind} ${objectKey(object.metadata)}`;
        if (verdict === undefined)
          return held(
            `The guard's expression fails on ${name}, which may be at work. Test for optional fields with has().`,
          );
        if (verdict) return held(`${name} is at work: ${guard.why}`);
      }
    } catch (error) {
      if (hasCode(error, 403)) return held(`Work in flight cannot be ruled out. ${describeGrant(resource, ['list'])}`);
      throw error;
    }
  }
  return undefined;
}

export async function workInFlight(
  platform: Platform,
  context: GuardContext,
  isOverdue?: IsOverdue,
): Promise<Hold<'WorkInFlight'> | undefined> {
  const { kinds = [], restart } = context.policy.spec;
  const when = restart?.holdWhen;
  const declared = when
    ? kinds.map(({ apiVersion, kind }) => ({ apiVersion, kind, when, why: 'restart.holdWhen is true for it.' }))
    : [];
  for (const guard of [...(context.target.profile.workInFlight ?? []), ...declared]) {
    const hold = await check(platform, context, guard, isOverdue);
    if (hold) return hold;
  }
  return undefined;
}
