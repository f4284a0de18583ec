import type { Container, Pod, Workload } from '../api/objects.ts';
import type { TargetKey } from '../api/policy.ts';
import type { Profile } from '../api/profile-schema.ts';
import type { LeaseDigest } from './lease.ts';
import type { Monotonic } from './time.ts';
import { isReady } from './workloads.ts';

export interface TargetPod {
  pod: Pod;
  name: string;
  ready: boolean;
  terminating: boolean;
  /** When the controller's container last started; undefined while it is not running. */
  runningSince: Monotonic | undefined;
  /** How far its node's clock is behind the API server's. */
  nodeLagMs?: number;
}

export function targetPod(pod: Pod, runningSince: Monotonic | undefined, nodeLagMs: number): TargetPod {
  const { name, deletionTimestamp } = pod.metadata;
  return { pod, name, ready: isReady(pod), terminating: deletionTimestamp !== undefined, runningSince, nodeLagMs };
}

export interface TargetLease extends Omit<LeaseDigest, 'identity' | 'renews' | 'heldByOtherAt'> {
  namespace: string;
  name: string;
  /** The target's pod that holds it, if any does. */
  holder: string | undefined;
  /** The policy or the profile names it, so it is the election and not just some lock. */
  named: boolean;
  /** The policy names it, or one of the present pods has held and renewed it. A leftover Lease is neither. */
  inUse: boolean;
  /** The pod that held it last, if that is still there. */
  lastHolder: string | undefined;
  lastHolderUid: string | undefined;
}

export interface Target {
  key: TargetKey;
  /** Without managedFields: read it live before writing it. */
  workload: Workload;
  container: Container;
  profile: Profile;
  version: string | undefined;
  serviceAccount: string;
  pods: TargetPod[];
  lease: TargetLease | undefined;
  /** The policy or the profile names a Lease that this release may not read. */
  leaseHidden: boolean;
  rollingOut: boolean;
  /** Since when our view of all this has been unbroken. */
  observedSince: Monotonic;
}

/** The pod that does the work: the lease holder, or the only one. */
export function actingPod({ pods, lease }: Pick<Target, 'pods' | 'lease'>): TargetPod | undefined {
  const running = pods.filter(({ terminating }) => !terminating);
  if (lease?.holder !== undefined) return running.find(({ name }) => name === lease.holder);
  return running.length === 1 ? running[0] : undefined;
}
