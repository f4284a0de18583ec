import type { Workload } from '../../../api/objects.ts';
import type { WebhookFault } from '../../../model/admission.ts';
import type { DisruptionGate, Hold } from '../../../model/gates.ts';
import type { Monotonic } from '../../../model/time.ts';
import { rollsOnChange } from '../../../model/workloads.ts';

/** Why the settings are not in effect yet. With a gate, it is also the policy's next action. */
export interface Pending {
  reason:
    | 'RollingOut'
    | 'Held'
    | 'RolloutPaused'
    | 'AwaitingPodDeletion'
    | 'ReplacementIneffective'
    | 'PatchRefused'
    | WebhookFault['reason'];
  message: string;
  gate?: DisruptionGate;
  /** When to look again, if no watch will tell. */
  deadline?: Monotonic;
}

export function heldBy(
  { gate, message, retryAt }: Hold<DisruptionGate> & { retryAt?: Monotonic },
  intent: string,
): Pending {
  return { reason: 'Held', gate, message: `${intent}, but ${gate} holds it: ${message}`, deadline: retryAt };
}

/** The owner has reserved the replacing of pods for itself. */
export function leftToOwner(workload: Workload): Pending | undefined {
  if (rollsOnChange(workload)) return undefined;
  return workload.spec.paused
    ? { reason: 'RolloutPaused', message: 'The Deployment is paused. Its pods get the settings once it is resumed.' }
    : {
        reason: 'AwaitingPodDeletion',
        message: 'The update strategy is OnDelete. Delete the pods to apply the settings.',
      };
}

export function rollingOut({ spec }: Workload, deadline?: Monotonic): Pending {
  const partition = spec.updateStrategy?.rollingUpdate?.partition;
  const note = partition ? ` Those below ordinal ${partition} wait until the partition is lowered.` : '';
  return { reason: 'RollingOut', message: `Waiting for the pods to be replaced and Ready.${note}`, deadline };
}
