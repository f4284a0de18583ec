import type { Target } from '../controller/contract.ts';
import { containerStatus } from '../detect/crashes.ts';
import type { KindTracker } from '../detect/kind-tracker.ts';
import { actingPod } from './restart-plan.ts';

/** A quick controller answers before the kubelet has reported that it runs. */
const KUBELET_LAG_MS = 5000;

/**
 * Whether the process that came up at `up` has itself answered a change. Until `rolledOutAt` an older pod worked beside
 * it, and just before a handover or a crash its predecessor did.
 */
export function hasAnswered(
  target: Pick<Target, 'pods' | 'lease' | 'container'>,
  { lastAnswerAt, listedAnswerAt }: Pick<KindTracker, 'lastAnswerAt' | 'listedAnswerAt'>,
  up: number,
  rolledOutAt: number,
): boolean {
  const pod = target.lease ? undefined : actingPod(target);
  const status = pod && containerStatus(pod.pod, target.container.name);
  const lagMs = status?.restartCount === 0 ? KUBELET_LAG_MS : 0;
  if (lastAnswerAt > Math.max(up - lagMs, rolledOutAt)) return true;
  return target.pods.length === 1 && listedAnswerAt > Date.parse(status?.state?.running?.startedAt ?? '');
}
