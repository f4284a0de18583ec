// Makes sure that the next pod is created as the plan wants, before any pod is replaced.
import { plus, type Monotonic } from '../../model/time.ts';
import type { WebhookRoutes } from '../../platform/webhook/router.ts';
import { fingerprint } from '../../podspec/fingerprint.ts';
import { describeRequests } from '../../podspec/requests.ts';
import { publishedRequests } from './admission.ts';
import type { Reconcile } from './reconcile.ts';
import { heldBy, type Pending } from './rules/pending.ts';
import type { Plan } from './rules/plan.ts';

/** Time for the other replica's watch to bring it the status that we have just seen. */
const SETTLE_MS = 1000;
const RETRY_WEBHOOK_MS = 10_000;

export type RouteStep = (reconcile: Reconcile, plan: Plan, podsLag: boolean) => Promise<Pending | undefined>;

export function createRouteStep(routes: () => WebhookRoutes): RouteStep {
  let seen: { published: string; since: Monotonic } | undefined;

  async function declare({ policy, context, workload, services }: Reconcile, plan: Plan): Promise<Pending | undefined> {
    if (plan.method !== 'Admission' || plan.ours.length === 0 || policy.spec.mode === 'Observe') {
      await routes().admitPods(policy, undefined);
      return undefined;
    }
    // The global pause keeps a route that exists, and adds none.
    if (context.readOnly) return undefined;
    const route = await routes().admitPods(policy, {
      selector: workload.spec.selector,
      profile: context.target.profile.name,
    });
    if (route.reachable) return undefined;
    const deadline = plus(services.clock.now(), RETRY_WEBHOOK_MS);
    return { reason: route.reason, message: `Pods cannot be tuned at admission: ${route.message}`, deadline };
  }

  return async (reconcile, plan, podsLag) => {
    const { policy, context, services } = reconcile;
    const unreachable = await declare(reconcile, plan);
    if (unreachable || plan.method !== 'Admission') return unreachable;
    if (context.readOnly && policy.spec.mode === 'Observe') {
      return podsLag
        ? heldBy(context.readOnly, `Would tune pods at admission with ${describeRequests(plan.ours)}`)
        : undefined;
    }
    const published = fingerprint(publishedRequests(policy));
    const now = services.clock.now();
    if (seen?.published !== published) seen = { published, since: now };

    // Only a pod that is about to be created must wait, so our own restart leaves the status as it is.
    const hasSettled = now - seen.since >= SETTLE_MS || !(podsLag || reconcile.record);
    if (published === fingerprint(plan.wanted) && hasSettled) return undefined;
    const deadline = plus(now, SETTLE_MS / 2);
    return { reason: 'RollingOut', message: 'Waiting for the webhook to take up the settings.', deadline };
  };
}
