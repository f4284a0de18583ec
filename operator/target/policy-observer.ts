// Gathers what a policy's duties need: its target, its kinds and the target's rights. Every replica runs it.
import { targetOf, type WatchPolicy } from '../api/policy.ts';
import { readOnlyHold } from '../model/gates.ts';
import { accessTo } from '../model/rights.ts';
import { NEVER, type Monotonic } from '../model/time.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import type { PolicyContext } from './context.ts';
import type { KindLookup } from './kind-lookup.ts';
import { KindObserver } from './kinds.ts';
import { TargetObserver } from './observer.ts';
import type { Problem } from './problems.ts';
import type { Reviewer } from './reviewer.ts';

/** What the observers of all policies share. */
export interface SharedLookups {
  reviewer: Reviewer;
  served: KindLookup;
}

export interface Observation {
  /** Undefined while the target cannot be seen. */
  context?: PolicyContext;
  problems: Problem[];
  deadline: Monotonic;
}

export class PolicyObserver {
  readonly #platform: Platform;
  readonly #target: TargetObserver;
  readonly #kinds: KindObserver;

  constructor(platform: Platform, { reviewer, served }: SharedLookups, policy: WatchPolicy, wake: Wake) {
    this.#platform = platform;
    this.#target = new TargetObserver(platform, reviewer, targetOf(policy), wake);
    this.#kinds = new KindObserver(platform, served, wake);
  }

  async observe(policy: WatchPolicy): Promise<Observation> {
    const view = await this.#target.observe(policy);
    if ('problem' in view) return { problems: [view.problem], deadline: NEVER };
    const { target, access } = view;
    const { problems, deadline, rules, ...observed } = await this.#kinds.observe(policy.spec, target, access);
    const context: PolicyContext = {
      ...observed,
      policy: { ...policy, spec: { ...policy.spec, kinds: rules } },
      target,
      readOnly: readOnlyHold(policy.spec, this.#platform.config.paused),
      access,
      targetMay: (...request) => access.may(accessTo(...request), Infinity),
    };
    return { context, problems, deadline };
  }

  /** When the first right that was used since `began` must be reviewed again. */
  nextReview(began: Monotonic): Monotonic {
    return this.#target.access?.nextReview(began) ?? NEVER;
  }

  closeKinds(): void {
    this.#kinds.close();
  }

  close(): void {
    this.#target.close();
    this.#kinds.close();
  }
}
