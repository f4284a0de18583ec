// Finds the workloads that may be controllers: by profile, by a Lease that they hold, or by their rights.
import type { V1LabelSelector } from '@kubernetes/client-node';
import type { Container, Lease, Workload } from '../../api/objects.ts';
import type { TargetKey } from '../../api/policy.ts';
import type { Profile } from '../../api/profile-schema.ts';
import type { Resource } from '../../api/resources.ts';
import { mayWriteSomething, type Grant } from '../../model/rbac.ts';
import type { ServiceAccountName } from '../../model/rights.ts';
import { serviceAccountOf } from '../../model/workloads.ts';
import { GENERIC, recognise, type Profiles, type Recognition } from '../../profiles/recognise.ts';
import { controllerScope, type ControllerScope } from '../../profiles/scope.ts';

/** What a workload's own manifest says. */
export interface WorkloadFacts {
  key: TargetKey;
  container: Container;
  profile: Profile;
  version: string | undefined;
  account: ServiceAccountName;
  podSelector: V1LabelSelector;
  podAnnotations: Record<string, string>;
  scope: ControllerScope;
}

export interface Controller extends WorkloadFacts {
  grants: Grant[];
  /** The Leases that may be its own. */
  leases: Lease[];
}

export interface ClusterFacts {
  served: Resource[];
  profiles: Profiles;
  grantsOf: (account: ServiceAccountName) => Grant[];
  /** False: we may not read all of RBAC, so a controller may have rights that we do not see. */
  rightsKnown: boolean;
  leases: Lease[];
}

/** A field selector. A large cluster renews hundreds of these each second, and no controller holds one. */
export const NO_NODE_LEASES = 'metadata.namespace!=kube-node-lease';

const POD_SUFFIX = { Deployment: /^-[a-z0-9]+-[a-z0-9]{5}$/, StatefulSet: /^-\d+$/, DaemonSet: /^-[a-z0-9]{5}$/ };
/** Kubernetes cuts the start of a longer pod name to this. */
const LONGEST_POD_PREFIX = 58;

/** Whether the holder is, or once was, one of the workload's pods. */
function heldByPodOf({ kind, name }: TargetKey, { spec }: Lease): boolean {
  const [pod = ''] = (spec?.holderIdentity ?? '').split('_');
  if (pod.length > LONGEST_POD_PREFIX) return pod.startsWith(`${name}-`.slice(0, LONGEST_POD_PREFIX));
  return pod.startsWith(name) && POD_SUFFIX[kind].test(pod.slice(name.length));
}

/** Where `withRights` can find a Lease of its own. */
export function leaseNamespaces({ key, profile }: WorkloadFacts): string[] {
  return [...new Set([key.namespace, 'kube-system', profile.lease?.namespace ?? key.namespace])];
}

function mayBeLeaseOf(key: TargetKey, profile: Profile, lease: Lease): boolean {
  const { namespace, name } = lease.metadata;
  if (name === profile.lease?.name && namespace === (profile.lease.namespace ?? key.namespace)) return true;
  if (namespace !== key.namespace) return namespace === 'kube-system' && heldByPodOf(key, lease);
  return lease.spec?.holderIdentity ? heldByPodOf(key, lease) : name.includes(key.name);
}

export function describeWorkload(
  workload: Workload,
  { container, profile, version }: Extract<Recognition, { found: true }>,
): WorkloadFacts {
  const { kind, metadata, spec } = workload;
  const key = { kind, namespace: metadata.namespace ?? '', name: metadata.name };
  return {
    key,
    container,
    profile,
    version,
    account: serviceAccountOf(workload),
    podSelector: spec.selector,
    podAnnotations: spec.template.metadata?.annotations ?? {},
    scope: controllerScope(profile, container, key.namespace),
  };
}

/** Of several containers that may be the controller, it takes the first, as kubectl does. */
export function recogniseWorkload(workload: Workload, profiles: Profiles): WorkloadFacts | undefined {
  // Our operator may patch every kind that it watches, and handles none of them.
  if (workload.metadata.labels?.['app.kubernetes.io/name'] === 'watchpolicy') return undefined;
  const pod = workload.spec.template.spec;
  let recognition = recognise(profiles, pod);
  if (!recognition.found) recognition = recognise(profiles, pod, { container: pod.containers[0]?.name });
  return recognition.found ? describeWorkload(workload, recognition) : undefined;
}

export function withRights(workload: WorkloadFacts, { grantsOf, leases }: ClusterFacts): Controller {
  const { key, profile, account } = workload;
  return {
    ...workload,
    grants: grantsOf(account),
    leases: leases.filter((lease) => mayBeLeaseOf(key, profile, lease)),
  };
}

function isCandidate(each: Controller, { rightsKnown }: ClusterFacts): boolean {
  const hasRights = mayWriteSomething(each.grants) || (!rightsKnown && each.account.name !== 'default');
  return hasRights || isRecognised(each) || each.leases.length > 0;
}

export function asCandidate(workload: Workload, cluster: ClusterFacts): Controller | undefined {
  const facts = recogniseWorkload(workload, cluster.profiles);
  const candidate = facts && withRights(facts, cluster);
  return candidate && isCandidate(candidate, cluster) ? candidate : undefined;
}

export function isRecognised({ profile }: WorkloadFacts): boolean {
  return profile.name !== GENERIC;
}

export function workloadName({ key }: Pick<Controller, 'key'>): string {
  return `${key.kind}/${key.name}`;
}
