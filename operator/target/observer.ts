// Follows a policy's workload, its pods and its Lease.
import type { Pod, Workload } from '../api/objects.ts';
import { compareText } from '../api/order.ts';
import type { TargetKey, WatchPolicy } from '../api/policy.ts';
import { LEASES, PODS, WORKLOADS } from '../api/resources.ts';
import { containerStatus } from '../model/crashes.ts';
import { withoutManagedFields } from '../model/managed-fields.ts';
import { nodeClockLagMs, startOnServerClock } from '../model/node-clock.ts';
import { digestPod } from '../model/pod-digest.ts';
import { targetPod, type Target, type TargetPod } from '../model/target.ts';
import { latest, LONG_AGO, plus, type Monotonic } from '../model/time.ts';
import { isLivePodOf, isRollingOut, serviceAccountOf } from '../model/workloads.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import { hintsOf, recognise } from '../profiles/recognise.ts';
import { TargetAccess } from './access.ts';
import { Weighed } from './allowance.ts';
import { LeaseObserver } from './lease.ts';
import { watchProblem, type Problem } from './problems.ts';
import type { Reviewer } from './reviewer.ts';

export type TargetView = { target: Target; access: TargetAccess } | { problem: Problem };

/** Both are fixed at first sight, which is the closest to the start. */
interface Start {
  at: Monotonic;
  nodeLagMs: number;
}

export class TargetObserver {
  /** Of the target's present ServiceAccount. */
  access: TargetAccess | undefined;
  readonly #platform: Platform;
  readonly #shared: { reviewer: Reviewer; wake: Wake };
  readonly #key: TargetKey;
  readonly #workloads: Cache<Weighed<Workload>>;
  readonly #pods: Cache<Weighed<Pod>>;
  readonly #lease: LeaseObserver;
  /** When each running container started, by its id. */
  #starts: Map<string, Start> | undefined;
  /** Of each pod version: whether it reached us as it was written, and how far its node's clock is behind. */
  readonly #arrivals = new WeakMap<Pod, { live: boolean; nodeLagMs: number }>();

  constructor(platform: Platform, reviewer: Reviewer, key: TargetKey, wake: Wake) {
    this.#shared = { reviewer, wake };
    this.#platform = platform;
    this.#key = key;
    const shared = { namespaces: [key.namespace], onRemove: () => wake(), onState: () => wake() };
    const keep = <T>(digest: T): Weighed<T> => {
      wake();
      return new Weighed(digest);
    };
    const { apiVersion } = WORKLOADS[key.kind];
    this.#workloads = platform.watches.cache<Workload, Weighed<Workload>>({
      ...shared,
      kind: WORKLOADS[key.kind],
      name: key.name,
      digest: (workload) => keep(withoutManagedFields({ ...workload, apiVersion, kind: key.kind })),
    });
    this.#pods = platform.watches.cache<Pod, Weighed<Pod>>({
      ...shared,
      kind: PODS,
      digest: (pod, _, origin) => {
        if (!isLivePodOf(key, pod)) return undefined;
        const digest = digestPod(pod);
        this.#arrivals.set(digest, { live: origin === 'watch', nodeLagMs: nodeClockLagMs(pod) });
        return keep(digest);
      },
    });
    this.#lease = new LeaseObserver(platform, wake, key.namespace);
  }

  async observe(policy: WatchPolicy): Promise<TargetView> {
    const { kind, namespace, name } = this.#key;
    const blind = watchProblem(WORKLOADS[kind], this.#workloads.state()) ?? watchProblem(PODS, this.#pods.state());
    if (blind) return { problem: blind };
    const workload = this.#workloads.items.values().next().value?.value;
    if (!workload || workload.metadata.deletionTimestamp) {
      const message = `There is no ${kind} ${name} in namespace ${namespace}. The policy starts by itself once there is.`;
      return { problem: { reason: 'TargetNotFound', message } };
    }
    const recognition = recognise(this.#platform.profiles, workload.spec.template.spec, hintsOf(policy.spec));
    if (!recognition.found) return { problem: recognition };

    const { container, profile, version } = recognition;
    const account = serviceAccountOf(workload);
    if (this.access?.account.name !== account.name) {
      const { kube, clock } = this.#platform;
      this.access?.close();
      this.access = new TargetAccess(kube, clock, account, this.#shared);
    }
    const { access } = this;
    const pods = this.#targetPods(container.name);
    const lease = await this.#lease.observe(
      policy,
      profile,
      pods.map(({ pod }) => pod),
      access,
    );
    const leaseState = this.#lease.state();
    const leaseProblem = leaseState && watchProblem(LEASES, leaseState);
    if (leaseProblem) return { problem: leaseProblem };

    const states = [this.#workloads.state(), this.#pods.state(), leaseState];
    const observedSince = latest(
      LONG_AGO,
      ...states.map((state) => (state?.live ? state.since : this.#platform.clock.now())),
    );

    return {
      target: {
        key: this.#key,
        workload,
        container,
        profile,
        version,
        serviceAccount: account.name,
        pods,
        lease,
        leaseHidden: !lease && this.#lease.hidden,
        rollingOut: isRollingOut(workload),
        observedSince,
      },
      access,
    };
  }

  close(): void {
    this.#workloads.close();
    this.#pods.close();
    this.#lease.close();
    this.access?.close();
  }

  #targetPods(container: string): TargetPod[] {
    const { clock } = this.#platform;
    const before = this.#starts;
    const starts = new Map<string, Start>();
    this.#starts = starts;
    const pods = [...this.#pods.items.values()].map(({ value: pod }): TargetPod => {
      const status = containerStatus(pod, container);
      if (!status?.state?.running) return targetPod(pod, undefined, 0);
      const id = `${pod.metadata.uid}/${status.restartCount}`;
      const { live, nodeLagMs = 0 } = this.#arrivals.get(pod) ?? {};
      // The node's clock is asked only about a start that we did not see.
      const startedAt = before && live ? undefined : startOnServerClock({ pod, nodeLagMs }, container);
      const start = before?.get(id) ?? {
        at: plus(clock.now(), Math.min(0, (startedAt ?? Infinity) - clock.wall())),
        nodeLagMs,
      };
      starts.set(id, start);
      return targetPod(pod, start.at, start.nodeLagMs);
    });
    return pods.sort((a, b) => compareText(a.name, b.name));
  }
}
