// How each of the target's pods stands against the plan.
import type { ContainerStatus, Pod, PodTemplate } from '../../../api/objects.ts';
import { containerStatus, lastExit } from '../../../model/crashes.ts';
import type { TargetPod } from '../../../model/target.ts';
import type { Monotonic } from '../../../model/time.ts';
import { readRecord, UnreadableRecord, type Edit } from '../../../podspec/record.ts';
import { inPod, type Request } from '../../../podspec/requests.ts';
import { retune } from '../../../podspec/restore.ts';
import { containerOf, tune } from '../../../podspec/tune.ts';
import { isTunedAtAdmission } from './drain.ts';
import type { Plan, TuningFacts } from './plan.ts';

export interface PodView extends TargetPod {
  /** It lacks a wanted setting, or has one of ours that is no longer wanted. */
  lags: boolean;
  /** The settings that it has and should not. */
  surplus: Request[];
  tunedAtAdmission: boolean;
  /** Ends of its controller's container, counted only while that is down. */
  crashes: number;
  status: ContainerStatus | undefined;
}

export function viewPods(facts: TuningFacts, plan: Plan, pods: TargetPod[], unwanted: Request[]): PodView[] {
  const { policy, controller } = facts;
  const has = (template: PodTemplate, request: Request): boolean => {
    const { changed, settings } = tune(template, policy.spec, controller, [request]);
    return !changed && inPod(settings).length > 0;
  };
  // An old request may be another spelling of a new one, or part of the owner's manifest by now.
  const tuned = tune(plan.untuned, policy.spec, controller, plan.wanted).template;
  const foreign = unwanted.filter((request) => !has(tuned, request));

  return pods
    .filter(({ pod }) => containerOf(pod, controller.container.name))
    .map((target) => {
      const { pod } = target;
      const template = { metadata: { annotations: pod.metadata.annotations }, spec: pod.spec };
      const surplus = foreign.filter((request) => has(template, request));
      const status = containerStatus(pod, controller.container.name);
      return {
        ...target,
        lags: surplus.length > 0 || retune(template, editsOf(pod), policy.spec, controller, plan.wanted).changed,
        surplus,
        tunedAtAdmission: isTunedAtAdmission(pod),
        crashes: crashesOf(status),
        status,
      };
    });
}

/** A pod's record serves only to notice surplus, so an unreadable one is no reason to stop. */
function editsOf(pod: Pod): Edit[] {
  try {
    return readRecord(pod.metadata)?.edits ?? [];
  } catch (error) {
    if (error instanceof UnreadableRecord) return [];
    throw error;
  }
}

function crashesOf(status: ContainerStatus | undefined): number {
  return status && !status.state?.running && lastExit(status) ? status.restartCount + 1 : 0;
}

export function isCurrent({ lags, terminating }: PodView): boolean {
  return !lags && !terminating;
}

export function runsFor({ runningSince }: TargetPod, now: Monotonic): number {
  return runningSince === undefined ? 0 : now - runningSince;
}
