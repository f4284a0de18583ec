import type { Pod } from '../api/objects.ts';
import { PODS, resourcePath } from '../api/resources.ts';
import type { Hold } from '../model/gates.ts';
import type { Kube } from '../platform/kube/client.ts';
import { ApiError, hasCode } from '../platform/kube/errors.ts';

/** 429: the PodDisruptionBudget is spent. 500: the pod has several. A failure to update one, such as a 409, names it. */
function isBudgetsAnswer(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  if (error.details?.kind?.startsWith('poddisruptionbudget')) return true;
  return hasCode(error, 429, 500) && /disruption ?budget/i.test(error.message);
}

/** Evicts this very pod, and never a successor of the same name. Only `disrupt` may call it. */
export async function evict(
  kube: Kube,
  { metadata: { namespace, name, uid } }: Pod,
  { dryRun = false } = {},
): Promise<Hold<'DisruptionBudget' | 'TargetChanged'> | undefined> {
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: { preconditions: { uid }, dryRun: dryRun ? ['All'] : undefined },
  };
  try {
    const query = { dryRun: dryRun ? 'All' : undefined };
    await kube.request('POST', resourcePath(PODS, { namespace, name }, 'eviction'), { body, query });
    return undefined;
  } catch (error) {
    if (isBudgetsAnswer(error)) {
      return { gate: 'DisruptionBudget', message: `A PodDisruptionBudget refuses the eviction of pod ${name}.` };
    }
    if (hasCode(error, 404, 409)) return { gate: 'TargetChanged', message: `Pod ${name} is gone already.` };
    throw error;
  }
}
