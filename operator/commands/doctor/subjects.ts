// The controllers to examine, each with the policy by which it is judged.
import pLimit from 'p-limit';
import { formatDuration } from '../../api/duration.ts';
import type { KindRule } from '../../api/kind-schema.ts';
import { sameKind, type Workload } from '../../api/objects.ts';
import type { FullSpec } from '../../api/policy-schema.ts';
import { byAge, targetId, targetOf, type WatchPolicy } from '../../api/policy.ts';
import { NAMESPACES, POLICIES, type Resource } from '../../api/resources.ts';
import { formatSelector } from '../../api/selector.ts';
import { withKinds } from '../../model/kind-facts.ts';
import { withoutManagedFields } from '../../model/managed-fields.ts';
import { commonReach, type Reach } from '../../model/rbac.ts';
import { namedScope } from '../../model/reach.ts';
import { hintsOf, recognise, type Profiles } from '../../profiles/recognise.ts';
import { watchReach, type Claim } from '../../target/discovery/claims.ts';
import { asCandidate, describeWorkload, withRights, type Controller } from '../../target/discovery/controllers.ts';
import type { ClusterReader } from '../survey/reader.ts';
import { readClusterFacts, survey, type Survey } from '../survey/survey.ts';
import { metricsPort } from './checks/queues.ts';

/** For a kind of which neither a policy nor the profile says how slow it may be. */
const DEFAULT_PATIENCE = '15s';
export const CONTROLLERS_AT_ONCE = 16;

export interface Subject {
  controller: Controller;
  /** The installed policy, if there is one. */
  policy: WatchPolicy | undefined;
  /** That policy's or else the profile's, with a rule for each claim. */
  spec: FullSpec;
  claims: Claim[];
  /** Neither the user, a policy nor the profile has said how slow it may be. */
  guessesLimits: boolean;
}

interface SubjectOptions {
  policy?: WatchPolicy;
  /** In milliseconds. It outranks every `timeouts.reconcile`. */
  patience?: number;
  /** The claims that only the policy makes. It may list a kind just to count the writes to it. */
  added?: Claim[];
}

export function subjectOf(
  controller: Controller,
  claims: Claim[],
  { policy, patience, added = [] }: SubjectOptions,
): Subject {
  const { key, profile } = controller;
  const { kinds: advised } = withKinds({ target: key }, profile);
  const ruleFor = (claim: Claim): KindRule => {
    const { apiVersion, kind } = claim.resource;
    const [given, advice] = [policy?.spec.kinds, advised].map((rules) =>
      rules?.find((rule) => sameKind(rule, claim.resource)),
    );
    const rule = given ?? advice ?? { apiVersion, kind };
    const timeout = rule.timeouts?.reconcile;
    if (!timeout && added.includes(claim)) return rule;
    const usual = timeout ?? advice?.timeouts?.reconcile ?? profile.advice?.reconcile ?? DEFAULT_PATIENCE;
    // An advised time to fill the cache is no reason to doubt a controller that is seen at work.
    const timeouts = { ...given?.timeouts, reconcile: patience ? formatDuration(patience) : usual };
    return { ...rule, timeouts };
  };
  const port = profile.metrics ? undefined : metricsPort(controller);
  const target = { name: key.name, kind: key.kind, ...(port && { metrics: { port } }), ...policy?.spec.target };
  const all = [...claims, ...added];
  const guessesLimits = !(patience ?? policy ?? profile.advice?.reconcile);
  return { controller, policy, spec: { ...policy?.spec, target, kinds: all.map(ruleFor) }, claims: all, guessesLimits };
}

/** By `targetId`. Of two policies for one target the older is in force. */
async function installedPolicies(
  reader: ClusterReader,
  namespace: string | undefined,
): Promise<Map<string, WatchPolicy>> {
  if (!(await reader.kube.resolve(POLICIES))) return new Map();
  const policies = await reader.collect<WatchPolicy>(POLICIES, withoutManagedFields, { namespace });
  policies.sort((a, b) => byAge(b.metadata, a.metadata));
  return new Map(policies.map((policy) => [targetId(targetOf(policy)), policy]));
}

async function reachOfRule(reader: ClusterReader, rule: KindRule, resource: Resource, usual: Reach): Promise<Reach> {
  if (!resource.namespaced) return 'all';
  const named = namedScope(rule);
  if (!rule.namespaceSelector) return named ?? usual;
  const options = { labelSelector: formatSelector(rule.namespaceSelector), metadataOnly: true };
  return commonReach(named ?? 'all', await reader.collect(NAMESPACES, ({ metadata }) => metadata.name, options));
}

/** The policy's word on its kinds, and where they count, outranks what was inferred. */
async function obeying(
  reader: ClusterReader,
  policy: WatchPolicy,
  controller: Controller,
  inferred: Claim[],
): Promise<{ claims: Claim[]; added: Claim[] }> {
  const rules = policy.spec.kinds ?? [];
  const claims = inferred.filter(({ resource }) => !rules.some((rule) => sameKind(rule, resource)));
  const added: Claim[] = [];
  for (const rule of rules) {
    const resource = await reader.attempt(`the kind ${rule.kind}`, () => reader.kube.resolve(rule));
    if (!resource) continue;
    const known = inferred.find((claim) => sameKind(claim.resource, resource));
    const usual = known?.reach ?? commonReach(watchReach(controller, resource), controller.scope.namespaces ?? 'all');
    const reach = await reachOfRule(reader, rule, resource, usual);
    const preview = known?.reach === reach ? known : await reader.previews.of(resource, reach);
    (known ? claims : added).push({
      ...preview,
      controller,
      resource,
      reach,
      ground: known?.ground ?? 'rights',
      rivals: [],
    });
  }
  return { claims, added };
}

export async function findSubjects(
  reader: ClusterReader,
  profiles: Profiles,
  namespace: string | undefined,
  patience: number | undefined,
): Promise<{ survey: Survey; subjects: Subject[] }> {
  const [cluster, policies] = await Promise.all([
    readClusterFacts(reader, profiles),
    installedPolicies(reader, namespace),
  ]);
  const guarded: Controller[] = [];
  const found = await survey(reader, cluster, namespace, (workload: Workload) => {
    const { kind, metadata, spec } = workload;
    const policy = policies.get(targetId({ kind, namespace: metadata.namespace ?? '', name: metadata.name }));
    const recognition = policy && recognise(profiles, spec.template.spec, hintsOf(policy.spec));
    if (!recognition?.found) return asCandidate(workload, cluster);
    guarded.push(withRights(describeWorkload(workload, recognition), cluster));
    return guarded.at(-1);
  });
  const claimsOf = Map.groupBy(found.claims, ({ controller }) => controller);
  const subjects = await pLimit(CONTROLLERS_AT_ONCE).map(
    new Set([...found.controllers, ...guarded]),
    async (controller) => {
      const policy = policies.get(targetId(controller.key));
      const inferred = claimsOf.get(controller) ?? [];
      const { claims, added } = policy
        ? await obeying(reader, policy, controller, inferred)
        : { claims: inferred, added: [] };
      return subjectOf(controller, claims, { policy, patience, added });
    },
  );
  return { survey: found, subjects };
}
