// The one way to replace a target's pods, be it for a restart, a tuning, a rollback or a restore.
import type { Pod, Workload } from '../api/objects.ts';
import type { TargetKey } from '../api/policy.ts';
import { PODS } from '../api/resources.ts';
import { capHold, type PastDisruption } from '../model/cluster-gates.ts';
import { readOnlyHold, windowHold, type DisruptionGate, type Hold, type TimedHold } from '../model/gates.ts';
import { DISRUPTIONS_SECTION } from '../model/ledger-sections.ts';
import { NEVER, plus, type WallTime } from '../model/time.ts';
import { isSetAside, startsNewPodFirst } from '../model/workloads.ts';
import { ApiError } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import { evict } from './eviction.ts';
import type { Ledger } from './ledger.ts';
import { noReplacement } from './replacement.ts';
import { workInFlight, type GuardContext, type IsOverdue } from './work-in-flight.ts';

/** How soon a gate that no watch reports on is tried again. */
export const RETRY_GATE_MS = 5000;

const RETRY_MS: Partial<Record<string, number>> = {
  Observe: NEVER,
  GlobalPause: NEVER,
  WorkInFlight: 2 * RETRY_GATE_MS,
  NoReplacement: 2 * RETRY_GATE_MS,
  TargetChanged: 1000,
} satisfies Partial<Record<DisruptionGate, number>>;

export interface Disruptions {
  version: 1;
  at: WallTime[];
}

export type DisruptionContext = GuardContext & { target: { workload: Workload; pods: { pod: Pod }[] } };

/**
 * `beside`: the new pod is to start before this one goes. `rollOut` changes the pod template, and gives false if it
 * wrote nothing because the workload has changed.
 */
type Means = { evict: Pod; beside?: boolean } | { rollOut: () => Promise<boolean> };

export type Disruption<Gate extends string = never> = Means & {
  /**
   * Takes back a setting of ours that keeps pods from starting. No gate holds that and it costs nothing. The pod is
   * deleted, since a PodDisruptionBudget refuses to evict one that is down already.
   */
  rollback?: boolean;
  /** Objects whose work in flight does not hold it. */
  isOverdue?: IsOverdue;
  /** Runs once every gate is open, just before the act, and may still hold it. */
  prepare?: () => Promise<Hold<Gate> | void>;
};

export interface Restarter {
  /** Undefined once it is done. After a hold nothing was disrupted or counted, even if `prepare` has run. */
  disrupt<Gate extends string = never>(
    context: DisruptionContext,
    disruption: Disruption<Gate>,
  ): Promise<TimedHold<DisruptionGate | Gate> | undefined>;
  /** The time of our start plus monotonic time, for the ledger: a clock jump frees no budget. */
  steadyWall(): WallTime;
}

export function createRestarter(platform: Platform, ledger: Ledger, steadyWall: () => WallTime): Restarter {
  const { kube, config, clock } = platform;
  /** Under way and not yet stored, so that two targets cannot take the last place at once. */
  const reserved = new Set<PastDisruption>();

  function capped({ namespace }: TargetKey): Hold<'ClusterCap'> | undefined {
    const stored = ledger
      .all<Disruptions>(DISRUPTIONS_SECTION)
      .flatMap(({ target, value }) => value.at.map((at) => ({ namespace: target.namespace, at })));
    return capHold([...stored, ...reserved], namespace, config.restartCap, config.restartCapPerMs, steadyWall());
  }

  /** Those that need no request come first. */
  async function shutGate(
    context: DisruptionContext,
    disruption: Disruption<string>,
  ): Promise<Hold<DisruptionGate> | undefined> {
    const { spec } = context.policy;
    return (
      readOnlyHold(spec, config.paused) ??
      windowHold(spec, clock.wall()) ??
      capped(context.target.key) ??
      (await workInFlight(platform, context, disruption.isOverdue)) ??
      (await replacementHold(context, disruption)) ??
      ('evict' in disruption ? await evict(kube, disruption.evict, { dryRun: true }) : undefined)
    );
  }

  async function replacementHold(
    { target }: DisruptionContext,
    means: Means,
  ): Promise<Hold<'NoReplacement'> | undefined> {
    const { workload } = target;
    const pods = target.pods.map(({ pod }) => pod);
    if ('rollOut' in means) {
      // A stuck pod says nothing about those of a new template.
      const beside = startsNewPodFirst(workload);
      return pods[0] && (await noReplacement(platform, { workload, pod: pods[0], siblings: [], beside }));
    }
    const { evict: pod, beside = false } = means;
    const siblings = pods.filter(({ metadata }) => metadata.uid !== pod.metadata.uid);
    // The successor of a pod that was set aside is there already.
    return isSetAside(pod) ? undefined : await noReplacement(platform, { workload, pod, siblings, beside });
  }

  async function act(disruption: Disruption<string>): Promise<Hold<DisruptionGate> | undefined> {
    if ('rollOut' in disruption) {
      const isWritten = await disruption.rollOut();
      return isWritten ? undefined : { gate: 'TargetChanged', message: 'The workload has just changed.' };
    }
    if (!disruption.rollback) return await evict(kube, disruption.evict);
    const { metadata } = disruption.evict;
    await kube.delete(PODS, metadata, metadata.uid);
    return undefined;
  }

  function recount(key: TargetKey, change: (times: WallTime[]) => WallTime[]): Promise<void> {
    return ledger.update<Disruptions>(key, DISRUPTIONS_SECTION, (past) => {
      const at = change(past?.at ?? []).filter((time) => time + config.restartCapPerMs > steadyWall());
      return at.length > 0 ? { version: 1, at } : undefined;
    });
  }

  /** Counted first, so that a crash loses no count, and given back only if we know that nothing happened. */
  async function actCounted(key: TargetKey, disruption: Disruption<string>): Promise<Hold<DisruptionGate> | undefined> {
    const at = steadyWall();
    const refund = (): Promise<void> => recount(key, (times) => times.filter((time) => time !== at));
    await recount(key, (times) => [...times, at]);
    const hold = await act(disruption).catch(async (error: unknown) => {
      if (error instanceof ApiError && error.code < 500) await refund();
      throw error;
    });
    if (hold) await refund();
    return hold;
  }

  async function attempt<Gate extends string>(
    context: DisruptionContext,
    disruption: Disruption<Gate>,
  ): Promise<Hold<DisruptionGate | Gate> | undefined> {
    if (disruption.rollback) return (await disruption.prepare?.()) ?? (await act(disruption));
    const { key } = context.target;
    // The cap is asked again, as another target may have taken the last place during the requests.
    const hold = (await shutGate(context, disruption)) ?? capped(key);
    if (hold) return hold;
    const place = { namespace: key.namespace, at: steadyWall() };
    reserved.add(place);
    try {
      return (await disruption.prepare?.()) ?? (await actCounted(key, disruption));
    } finally {
      reserved.delete(place);
    }
  }

  return {
    steadyWall,
    async disrupt(context, disruption) {
      const hold = await attempt(context, disruption);
      return hold && { ...hold, retryAt: plus(clock.now(), RETRY_MS[hold.gate] ?? RETRY_GATE_MS) };
    },
  };
}
