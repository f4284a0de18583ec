// One policy's duties. A standby keeps their watches, so that a failover loses no deadline and waits for no list.
import { targetOf, type WatchPolicy } from '../api/policy.ts';
import { conditionOf, type Verdict } from '../api/status-schema.ts';
import { ChurnDuty } from '../duties/churn/duty.ts';
import type { Duty, DutyReport, Services } from '../duties/duty.ts';
import { StallDuty } from '../duties/stall/duty.ts';
import { createTuningDuty } from '../duties/tuning/duty.ts';
import type { ReleaseResult } from '../model/gates.ts';
import { NEVER } from '../model/time.ts';
import type { WatchedKind } from '../model/watched-kind.ts';
import { errorMessage, hasCode } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import type { WebhookRoutes } from '../platform/webhook/router.ts';
import type { PolicyContext } from '../target/context.ts';
import { ReviewsLimited } from '../target/reviewer.ts';
import type { Term } from './leader.ts';
import { DUTY_CONDITIONS, type DutyCondition } from './status.ts';

/** What the duties of all policies on this replica share. */
export interface Replica {
  /** Throws on a standby. */
  term(): Term;
  stallDuties: Set<StallDuty>;
}

export class Duties {
  readonly #create: Record<DutyCondition, () => Duty>;
  readonly #observed = new WeakSet<WatchedKind>();
  readonly #duties = new Map<DutyCondition, Duty>();

  constructor(platform: Platform, { term, stallDuties }: Replica, wake: Wake) {
    let services: Services | undefined;
    const leader = (): Services => (services ??= { ...term().services, watches: platform.watches });
    const routes = (): WebhookRoutes => term().routes;
    this.#create = {
      Tuned: () => createTuningDuty(platform, leader, routes, wake),
      Responsive: () => new StallDuty(platform, leader, stallDuties, wake),
      WithinBudget: () => new ChurnDuty(platform, leader, routes, wake),
    };
  }

  observe(context: PolicyContext): void {
    for (const kind of context.kinds) this.#observed.add(kind);
    for (const type of DUTY_CONDITIONS) this.#duty(type).observe(context);
  }

  hasNewKind({ kinds }: PolicyContext): boolean {
    return kinds.some((kind) => !this.#observed.has(kind));
  }

  /** One duty's failure does not stop the others. */
  async reconcile(context: PolicyContext): Promise<{ reports: Record<DutyCondition, DutyReport>; errors: unknown[] }> {
    const errors: unknown[] = [];
    const run = async (type: DutyCondition): Promise<DutyReport> => {
      try {
        return await this.#duty(type).reconcile(context);
      } catch (error) {
        errors.push(error);
        return { condition: conditionAfter(error, type, context.policy), deadline: NEVER };
      }
    };
    // Tuning goes first, since its rollout would make a restart needless.
    const Tuned = await run('Tuned');
    const [Responsive, WithinBudget] = await Promise.all([run('Responsive'), run('WithinBudget')]);
    return { reports: { Tuned, Responsive, WithinBudget }, errors };
  }

  /** Every duty is released, also if another fails or has to wait. */
  async release(policy: WatchPolicy, why: 'Removed' | 'Suspended'): Promise<ReleaseResult> {
    const releases = DUTY_CONDITIONS.map(async (type) => this.#duty(type).release(policy, targetOf(policy), why));
    await Promise.allSettled(releases);
    return (await Promise.all(releases)).find((hold) => hold !== undefined);
  }

  /** They are made anew when next needed. */
  close(): void {
    for (const duty of this.#duties.values()) duty.close();
    this.#duties.clear();
  }

  #duty(type: DutyCondition): Duty {
    return this.#duties.getOrInsertComputed(type, () => this.#create[type]());
  }
}

/** A passing error leaves the last verdict standing. */
function conditionAfter(error: unknown, type: DutyCondition, policy: WatchPolicy): Verdict {
  if (error instanceof ReviewsLimited) return { status: 'Unknown', reason: 'Limited', message: error.message };
  const before = conditionOf(policy.status, type);
  const lasting = hasCode(error, 400, 403, 422);
  if (before && !lasting && before.observedGeneration === policy.metadata.generation) return before;
  return {
    status: 'Unknown',
    reason: 'Error',
    message: `This step failed and is being retried: ${errorMessage(error)}`,
  };
}
