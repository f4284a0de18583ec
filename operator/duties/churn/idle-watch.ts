import { millis } from '../../api/duration.ts';
import { metricsEndpoint, queuedKind, readingOf } from '../../model/queues.ts';
import { NEVER, plus, type Monotonic } from '../../model/time.ts';
import { controllerScope } from '../../profiles/scope.ts';
import type { PolicyContext } from '../../target/context.ts';
import { scrapeTarget } from '../../target/metrics.ts';
import type { Services } from '../duty.ts';
import { budgetOf } from './rules/budget.ts';
import { IdleLoopDetector } from './rules/idle-loop.ts';
import type { WriteWatch } from './write-watch.ts';

const SHORTEST_WINDOW_MS = 3000;
const LONGEST_WINDOW_MS = 60_000;
const WINDOWS_TO_SHOW = 5;

/** Reads the target's count of reconciles once in each period of the budget, if it has metrics. */
export class IdleWatch {
  deadline: Monotonic = NEVER;
  readonly #services: Services;
  readonly #watch: WriteWatch;
  readonly #windowMs: number;
  readonly #detector: IdleLoopDetector;

  constructor(services: Services, watch: WriteWatch) {
    this.#services = services;
    this.#watch = watch;
    this.#detector = new IdleLoopDetector(budgetOf(watch.churnBudget));
    this.#windowMs = Math.min(Math.max(millis(watch.churnBudget.per), SHORTEST_WINDOW_MS), LONGEST_WINDOW_MS);
  }

  /** In milliseconds, until a loop that is already running has been found. */
  timeToShow(context: PolicyContext): number {
    return hasMetrics(context) ? WINDOWS_TO_SHOW * this.#windowMs : 0;
  }

  /** Reconciles a second, if they go nowhere. */
  async rate(context: PolicyContext): Promise<number | undefined> {
    const { clock } = this.#services;
    const watch = this.#watch;
    if (this.deadline < NEVER && clock.now() < this.deadline) return this.#detector.rate;
    this.deadline = hasMetrics(context) ? plus(clock.now(), this.#windowMs) : NEVER;

    // A held loop also reconciles without writing.
    const comparable = this.deadline < NEVER && watch.state().live && watch.hot.all.size === 0;
    const scrape = comparable && (await this.#seesAllObjects(context)) && (await scrapeTarget(this.#services, context));
    const found = scrape && 'samples' in scrape ? scrape : undefined;
    const others = context.kinds.filter((kind) => kind !== watch.kind).map(queuedKind);
    const reconciles = found && readingOf(found.samples, queuedKind(watch.kind), others)?.finished;
    const totals = { at: clock.now(), writes: watch.writes, ownWrites: watch.ownWrites, objects: watch.objects };
    this.#detector.add(found && reconciles !== undefined ? { ...totals, pod: found.pod, reconciles } : undefined);
    return this.#detector.rate;
  }

  /** The counter covers every object that the controller handles, so it must not be set against a part of them. */
  async #seesAllObjects(context: PolicyContext): Promise<boolean> {
    const { resource, namespaces: watched } = this.#watch.kind;
    if (!watched || !resource.namespaced) return true;
    const { profile, container, key } = context.target;
    const { namespaces: handled } = controllerScope(profile, container, key.namespace);
    if (Array.isArray(handled)) return handled.every((namespace) => watched.includes(namespace));
    return handled === undefined && !(await context.targetMay('list', resource, undefined));
  }
}

function hasMetrics({ policy, target }: PolicyContext): boolean {
  return metricsEndpoint(policy.spec, target) !== undefined;
}
