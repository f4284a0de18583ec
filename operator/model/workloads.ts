// What a workload does with its pods.
import { GROUP } from '../api/names.ts';
import type { Pod, Workload } from '../api/objects.ts';
import type { TargetKey } from '../api/policy.ts';
import type { ServiceAccountName } from './rights.ts';

export const HASH_LABEL = 'pod-template-hash';
/** Holds the template hash of a pod that we took out of its ReplicaSet, so that a second one starts beside it. */
export const SET_ASIDE_LABEL = `${GROUP}/set-aside`;

/** By its owner references, since two workloads' selectors can overlap. */
export function isPodOf({ kind, name }: TargetKey, { metadata }: Pod): boolean {
  const hash = metadata.labels?.[HASH_LABEL] ?? '';
  // The Deployment controller shortens a name that would not fit with its hash.
  const replicaSet = `${name.slice(0, 252 - hash.length)}-${hash}`;
  return (metadata.ownerReferences ?? []).some((owner) => {
    // Other API groups have kinds of the same names.
    if (owner.apiVersion !== 'apps/v1') return false;
    if (kind !== 'Deployment') return owner.controller && owner.kind === kind && owner.name === name;
    // Only a pod that we have set aside names its Deployment itself.
    if (owner.kind === kind) return owner.name === name;
    return owner.controller && owner.kind === 'ReplicaSet' && owner.name === replicaSet;
  });
}

export function isSetAside({ metadata }: Pod): boolean {
  return metadata.labels?.[SET_ASIDE_LABEL] !== undefined;
}

export function isReady(pod: Pod): boolean {
  return pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** One of the workload's pods that has not ended. It may be terminating. */
export function isLivePodOf(key: TargetKey, pod: Pod): boolean {
  return isPodOf(key, pod) && pod.status?.phase !== 'Failed' && pod.status?.phase !== 'Succeeded';
}

export function serviceAccountOf({ metadata, spec }: Workload): ServiceAccountName {
  return { namespace: metadata.namespace ?? '', name: spec.template.spec.serviceAccountName || 'default' };
}

export function podsWanted({ kind, spec, status }: Workload): number {
  return kind === 'DaemonSet' ? (status?.desiredNumberScheduled ?? 0) : (spec.replicas ?? 1);
}

/** Whether a new template replaces pods. Otherwise the workload's owner has reserved that for itself. */
export function rollsOnChange({ spec }: Workload): boolean {
  return !spec.paused && spec.updateStrategy?.type !== 'OnDelete';
}

/** Whether a change of the template would replace pods now, and so is a disruption. */
export function changeReplacesPods(workload: Workload): boolean {
  return podsWanted(workload) > 0 && rollsOnChange(workload);
}

/** Whether its controller has yet to see its latest spec. */
export function isUnobserved({ metadata, status }: Workload): boolean {
  return (status?.observedGeneration ?? 0) < (metadata.generation ?? 0);
}

/** Whether Kubernetes is replacing pods. Old pods that stay by design (paused, OnDelete, a partition) are no rollout. */
export function isRollingOut(workload: Workload): boolean {
  const { spec, status = {} } = workload;
  if (isUnobserved(workload)) return true;
  if (!rollsOnChange(workload)) return false;
  const wanted = podsWanted(workload);
  const updated = status.updatedNumberScheduled ?? status.updatedReplicas ?? 0;
  return updated < wanted - (spec.updateStrategy?.rollingUpdate?.partition ?? 0) || (status.replicas ?? 0) > wanted;
}

/** Whether its rollouts start a new pod before they stop an old one, which shows that two may run side by side. */
export function startsNewPodFirst(workload: Workload): boolean {
  const { type, rollingUpdate = {} } = workload.spec.strategy ?? {};
  const { maxSurge = '25%', maxUnavailable = '25%' } = rollingUpdate;
  const pods = (amount: number | string): number =>
    typeof amount === 'number' ? amount : (parseInt(amount) * podsWanted(workload)) / 100;
  return workload.kind === 'Deployment' && type !== 'Recreate' && pods(maxSurge) > 0 && pods(maxUnavailable) < 1;
}
