// Runs one policy. Every replica observes it; the leader also runs its duties and reports.
import { formatPath } from '../api/field-path.ts';
import type { WatchPolicy } from '../api/policy.ts';
import { checkSemantics } from '../api/semantics.ts';
import type { ReleaseResult } from '../model/gates.ts';
import { earliest, LONG_AGO, NEVER, plus, type Monotonic } from '../model/time.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import { ACCESS_RECHECK_MS } from '../target/access.ts';
import { Allowance, EXCESS_MESSAGES, type Allowances } from '../target/allowance.ts';
import { PolicyObserver, type SharedLookups, type Observation } from '../target/policy-observer.ts';
import type { Problem, ProblemReason } from '../target/problems.ts';
import { ReviewsLimited } from '../target/reviewer.ts';
import { Duties, type Replica } from './duties.ts';
import { setFinalizer, StatusWriter } from './status-writer.ts';

/** Problems that say nothing about the target, so what we have set up stays as it is. */
const BLIND_REASONS = new Set<ProblemReason>(['Starting', 'Unreachable', 'Throttled']);
/** A policy that was stopped tries again after this, which doubles each time. An edit ends the wait. */
const STOPPED_MS = { first: 30_000, longest: 15 * 60_000 };
/** The time between two reconciles while the namespace has used up its share of the CPU. */
const OVERDRAWN_PACE_MS = 2000;
const EXPRESSION_STOPPED: Problem = {
  reason: 'Limited',
  message:
    'An expression needs too many steps on some objects, so they are not judged. Avoid `in` and comparisons of long lists inside a loop.',
};

export interface RunnerParts extends SharedLookups, Replica {
  platform: Platform;
  allowances: Allowances;
}

/** All that holds memory, so that it can be dropped at once. */
interface Running {
  allowance: Allowance;
  duties: Duties;
  platform: Platform;
  observer?: PolicyObserver;
}

/** `obstacle` is why the store does not let the policy run. Each method returns when to run again. */
export class PolicyRunner {
  readonly #parts: RunnerParts;
  readonly #wake: Wake;
  readonly #status = new StatusWriter();
  #running: Running;
  #checked: { generation: number | undefined; problems: Problem[] } | undefined;
  #stopped: { problem: Problem; until: Monotonic; waitMs: number } | undefined;
  #released: 'Removed' | 'Suspended' | undefined;

  constructor(parts: RunnerParts, namespace: string, wake: Wake) {
    this.#parts = parts;
    this.#wake = (afterMs = 0) => wake(Math.max(afterMs, this.#running.allowance.overdrawn() ? OVERDRAWN_PACE_MS : 0));
    this.#running = this.#start(namespace);
  }

  async standBy(policy: WatchPolicy, obstacle: Problem | undefined): Promise<Monotonic> {
    const began = this.#parts.platform.clock.now();
    const { context, problems, deadline } = await this.#observe(policy, obstacle);
    if (context) this.#running.duties.observe(context);
    else if (!isBlind(problems)) this.#stopWatching();
    return earliest(deadline, this.#running.observer?.nextReview(began) ?? NEVER);
  }

  async reconcile(policy: WatchPolicy, obstacle: Problem | undefined): Promise<Monotonic> {
    const { services } = this.#parts.term();
    // A policy that another one keeps from running has done nothing, and must not undo that one's work.
    const inForce = obstacle === undefined || obstacle.reason === 'Limited';
    if (policy.metadata.deletionTimestamp) return this.#remove(policy, inForce);
    const began = services.clock.now();
    const { context, problems, deadline } = await this.#observe(policy, obstacle);
    if (!context) {
      if (!inForce) this.#stopWatching();
      else if (!isBlind(problems)) await this.#release(policy, 'Suspended', whyNotJudged(problems));
      await this.#status.write(services, policy, { problems, reports: {} });
      return deadline;
    }
    const { duties, observer, allowance } = this.#running;
    // Before any request, so that all caches of a new kind share one list.
    if (duties.hasNewKind(context)) duties.observe(context);
    if (!context.readOnly) await setFinalizer(services.kube, policy, true);
    this.#released = undefined;
    const { reports, errors } = await duties.reconcile(context);
    const costly = services.clock.now() < allowance.costlyUntil;
    if (costly) problems.unshift(EXPRESSION_STOPPED);
    if (!allowance.excess) await this.#status.write(services, policy, { problems, target: context.target, reports });
    if (errors.length > 0) throw errors[0];
    const deadlines = Object.values(reports).map((report) => report.deadline);
    return earliest(
      deadline,
      observer?.nextReview(began) ?? NEVER,
      costly ? allowance.costlyUntil : NEVER,
      ...deadlines,
    );
  }

  close(): void {
    this.#running.duties.close();
    this.#running.observer?.close();
    this.#running.allowance.close();
  }

  #start(namespace: string): Running {
    const { allowances, platform: shared } = this.#parts;
    const allowance = new Allowance(allowances, shared.watches, namespace, () => this.#wake());
    const platform = { ...shared, watches: allowance.watches };
    return { allowance, platform, duties: new Duties(platform, this.#parts, this.#wake) };
  }

  async #observe(policy: WatchPolicy, obstacle: Problem | undefined): Promise<Observation> {
    const { clock } = this.#parts.platform;
    const invalid = this.#validate(policy);
    if (this.#running.allowance.excess) this.#restartLater(policy, EXCESS_MESSAGES[this.#running.allowance.excess]);
    if (obstacle) return { problems: [obstacle], deadline: NEVER };
    if (invalid.length > 0 || policy.spec.suspend) return { problems: invalid, deadline: NEVER };
    if (this.#stopped && clock.now() < this.#stopped.until) {
      return { problems: [this.#stopped.problem], deadline: this.#stopped.until };
    }
    const running = this.#running;
    running.allowance.chargeReconcile();
    running.observer ??= new PolicyObserver(running.platform, this.#parts, policy, this.#wake);
    try {
      const { context, ...rest } = await running.observer.observe(policy);
      const chargeText = (characters: number): void => running.allowance.chargeText(characters);
      return { ...rest, context: context && { ...context, chargeText } };
    } catch (error) {
      if (!(error instanceof ReviewsLimited)) throw error;
      const problem: Problem = { reason: 'Limited', message: error.message };
      return { problems: [problem], deadline: plus(clock.now(), ACCESS_RECHECK_MS) };
    }
  }

  #restartLater({ metadata }: WatchPolicy, cause: string): void {
    const { clock, log } = this.#parts.platform;
    const waitMs = Math.min(2 * (this.#stopped?.waitMs ?? STOPPED_MS.first / 2), STOPPED_MS.longest);
    const message = `${cause} Nothing is judged; the operator tries again later, or when the policy is edited.`;
    this.#stopped = { problem: { reason: 'Limited', message }, until: plus(clock.now(), waitMs), waitMs };
    log.warn({ namespace: metadata.namespace, policy: metadata.name, waitMs }, cause);
    this.close();
    this.#running = this.#start(metadata.namespace);
  }

  #validate({ metadata: { generation }, spec }: WatchPolicy): Problem[] {
    if (!this.#checked || this.#checked.generation !== generation) {
      const problems = checkSemantics(spec).map(({ path, message }): Problem => ({
        reason: 'InvalidPolicy',
        message: `${formatPath(path)}: ${message}`,
      }));
      this.#checked = { generation, problems };
      this.#stopped = undefined;
      this.#running.allowance.costlyUntil = LONG_AGO;
    }
    return this.#checked.problems;
  }

  async #remove(policy: WatchPolicy, inForce: boolean): Promise<Monotonic> {
    const { services } = this.#parts.term();
    const hold = inForce ? await this.#release(policy, 'Removed', 'The policy was deleted.') : undefined;
    if (!hold) {
      await setFinalizer(services.kube, policy, false);
      return NEVER;
    }
    const { gate, message, retryAt } = hold;
    await this.#status.write(services, policy, {
      problems: [{ reason: 'Deleting', message: `The policy goes once its target is restored. ${message}` }],
      reports: {},
      nextAction: { action: 'Restore', gate, message },
    });
    return retryAt;
  }

  async #release(policy: WatchPolicy, why: 'Removed' | 'Suspended', message: string): Promise<ReleaseResult> {
    if (this.#released === why) return undefined;
    const hold = await this.#running.duties.release(policy, why);
    const { incidents } = this.#parts.term().services;
    for (const key of incidents.open(policy)) await incidents.close(policy, key, 'Abandoned', message);
    this.#running.observer?.closeKinds();
    if (!hold) this.#released = why;
    return hold;
  }

  #stopWatching(): void {
    this.#running.duties.close();
    this.#running.observer?.closeKinds();
  }
}

function isBlind([problem]: Problem[]): boolean {
  return problem !== undefined && BLIND_REASONS.has(problem.reason);
}

function whyNotJudged([problem]: Problem[]): string {
  if (!problem) return 'The policy is suspended.';
  return problem.reason === 'InvalidPolicy' ? 'The policy is invalid.' : problem.message;
}
