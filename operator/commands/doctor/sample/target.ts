// The workload, its pods and its Lease, in the form in which the operator's rules take them.
import type { Pod, Workload } from '../../../api/objects.ts';
import { PODS, WORKLOADS } from '../../../api/resources.ts';
import { formatSelector } from '../../../api/selector.ts';
import { nodeClockLagMs, startOnServerClock } from '../../../model/node-clock.ts';
import { targetPod, type Target, type TargetLease, type TargetPod } from '../../../model/target.ts';
import { earliest, LONG_AGO, plus, type Clock, type Monotonic, type WallTime } from '../../../model/time.ts';
import { isLivePodOf, isRollingOut } from '../../../model/workloads.ts';
import type { Watches } from '../../../platform/kube/watches.ts';
import { systemClock as clock } from '../../../platform/runtime/clock.ts';
import { LeaseObserver } from '../../../target/lease.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import type { Subject } from '../subjects.ts';

const WHOLE_CLUSTER = { managedNamespaces: [], readNamespaces: [], nudgeNamespaces: [], namespaceScoped: false };

/** A time stamp from the cluster on our own clock, and never in the future. */
export function onOurClock(time: WallTime, on: Clock = clock): Monotonic {
  return plus(on.now(), Math.min(0, time - on.wall()));
}

export class TargetSample {
  readonly #reader: ClusterReader;
  readonly #subject: Subject;
  readonly #leases: LeaseObserver | undefined;
  /** On our clock, so that one process has one start. */
  readonly #starts = new Map<WallTime, Monotonic>();

  constructor(reader: ClusterReader, watches: Watches, subject: Subject) {
    const { controller, spec } = subject;
    const platform = { watches, clock, config: WHOLE_CLUSTER };
    this.#reader = reader;
    this.#subject = subject;
    const mayElect = controller.leases.length > 0 || spec.target.lease !== undefined;
    this.#leases = mayElect ? new LeaseObserver(platform, () => {}, controller.key.namespace) : undefined;
  }

  /** Undefined if we may not read the workload or its pods. */
  async read(): Promise<Target | undefined> {
    const { key, container, profile, version, account, podSelector } = this.#subject.controller;
    const { kube } = this.#reader;
    const selected = { namespace: key.namespace, labelSelector: formatSelector(podSelector) };
    const [workload, all] = await Promise.all([
      this.#reader.attempt(`${key.kind}s in ${key.namespace}`, () => kube.get<Workload>(WORKLOADS[key.kind], key)),
      this.#reader.attempt(`pods in ${key.namespace}`, () => Array.fromAsync(kube.list<Pod>(PODS, selected))),
    ]);
    if (!workload || !all) return undefined;
    const pods = all.filter((pod) => isLivePodOf(key, pod)).map((pod) => this.#targetPod(pod));
    const rollingOut = isRollingOut({ ...workload, kind: key.kind });
    const known = { key, workload, container, profile, version, serviceAccount: account.name, pods, rollingOut };
    return this.withLease({ ...known, lease: undefined, leaseHidden: false, observedSince: LONG_AGO });
  }

  async withLease(target: Target): Promise<Target> {
    const { spec, policy } = this.#subject;
    const pods = target.pods.map(({ pod }) => pod);
    const named = { metadata: { namespace: target.key.namespace }, spec, status: policy?.status };
    const lease = await this.#leases?.observe(named, target.profile, pods, { may: () => Promise.resolve(true) });
    const state = this.#leases?.state();
    const leaseHidden = state?.live === false;
    if (leaseHidden && state.fault !== 'Starting') this.#reader.gaps.add(`changes to leases: ${state.message}`);
    return { ...target, lease: leaseHidden ? undefined : lease, leaseHidden };
  }

  get hasLeases(): boolean {
    return this.#leases !== undefined;
  }

  /** Whether the Leases are still being listed. */
  async isListing(target: Target | undefined): Promise<boolean> {
    if (target) await this.withLease(target);
    const state = this.#leases?.state();
    return state?.live === false && state.fault === 'Starting';
  }

  #targetPod(pod: Pod): TargetPod {
    const nodeLagMs = nodeClockLagMs(pod);
    const startedAt = startOnServerClock({ pod, nodeLagMs }, this.#subject.controller.container.name);
    if (startedAt && !this.#starts.has(startedAt)) this.#starts.set(startedAt, onOurClock(startedAt));
    return targetPod(pod, startedAt && this.#starts.get(startedAt), nodeLagMs);
  }
}

/** A Lease that stood still through a sample in which it was due has been silent since the API server last stamped it. */
export function backdated(lease: TargetLease | undefined, sampleMs: number): TargetLease | undefined {
  if (!lease?.writtenAt || lease.alive || sampleMs < lease.durationMs / 2) return lease;
  return { ...lease, changedAt: earliest(lease.changedAt, onOurClock(lease.writtenAt)) };
}
