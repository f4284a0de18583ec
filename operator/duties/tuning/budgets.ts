// The PodDisruptionBudgets over a target's pods.
import type { V1LabelSelector } from '@kubernetes/client-node';
import type { KubeObject, Workload } from '../../api/objects.ts';
import { PDBS } from '../../api/resources.ts';
import { matchesSelector } from '../../api/selector.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Watches } from '../../platform/kube/watches.ts';
import type { Wake } from '../../platform/runtime/queue.ts';

interface DisruptionBudget extends KubeObject {
  spec: { selector?: V1LabelSelector };
  status?: { expectedPods?: number; desiredHealthy?: number };
}

export interface Budget {
  name: string;
  selector: V1LabelSelector;

  /** Not even with every pod healthy. */
  neverAllows: boolean;
}

export function watchBudgets(watches: Watches, namespace: string, wake: Wake): Cache<Budget> {
  return watches.cache<DisruptionBudget, Budget>({
    kind: PDBS,
    namespaces: [namespace],
    digest({ metadata, spec: { selector }, status = {} }) {
      if (metadata.namespace !== namespace || !selector) return undefined;
      const { expectedPods = 0, desiredHealthy = 0 } = status;
      wake();
      const neverAllows = expectedPods > 0 && desiredHealthy >= expectedPods;
      return { name: metadata.name, selector, neverAllows };
    },
    onRemove: () => wake(),
    onState: () => wake(),
  });
}

export function budgetsOver({ items }: Cache<Budget>, { spec }: Workload): Budget[] {
  return [...items.values()].filter(({ selector }) => matchesSelector(selector, spec.template.metadata?.labels));
}

export function budgetWarning(budgets: Budget[]): string | undefined {
  const advice = 'so no pod can be restarted or replaced.';
  if (budgets.length > 1) {
    const names = budgets.map(({ name }) => name).sort();
    return `The API server evicts no pod under several PodDisruptionBudgets (${names.join(', ')}), ${advice} Keep one.`;
  }
  const [budget] = budgets;
  if (!budget?.neverAllows) return undefined;
  return `PodDisruptionBudget ${budget.name} can never allow an eviction, ${advice} Give it maxUnavailable: 1.`;
}
