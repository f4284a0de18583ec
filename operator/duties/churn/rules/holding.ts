// Which loops the webhook holds, by Damp or by Throttle, and when it lets go to see whether their cause is gone.
import type { WebhookFault } from '../../../model/admission.ts';
import type { Hold, ReadOnlyGate } from '../../../model/gates.ts';
import { aboutField, isGroup } from '../../../model/loop-subject.ts';
import { nudgeAnnotation } from '../../../model/nudging.ts';
import { plus, type Monotonic } from '../../../model/time.ts';
import type { WatchedKind } from '../../../model/watched-kind.ts';
import { listPaths } from './describe.ts';
import { endsByDamping } from './explain.ts';
import { isLeaking, SETTLE_MS, type HotObject, type HotObjects } from './hot-objects.ts';
import { cannot, heldBack, OFFER_THROTTLE, type Outcome } from './outcome.ts';
import { LONGEST_WAIT } from './pacing.ts';

/** For each kind of a policy. Their names must fit in the webhook configuration. */
const MAX_HELD = 2000;
const FIRST_HOLD_MS = { Damp: 15_000, Throttle: 5 * 60_000 };
const LONGEST_HOLD_MS = 30 * 60_000;
/** The API server must have dropped the route before the nudge, or the loop would stay asleep and seem cured. */
const NUDGE_DELAY_MS = 1500;
const NUDGES_AT_ONCE = 20;
const DONE = {
  Damp: { reason: 'Damped', message: 'Needless writes are damped; real changes pass.', action: 'Damp' },
  Throttle: {
    reason: 'Throttled',
    message: "The controller's writes are held to the budget; its answers to changes and deletions pass.",
    action: 'Throttle',
  },
} as const;
const VERIFYING: Outcome = {
  reason: 'Verifying',
  message: 'The remedy is lifted, to see whether the loop comes back.',
  action: 'Verify',
};

/** What is known of the loop's cause. */
export interface Cause {
  /** Changes when the CRD or the workload does. */
  fingerprint: string;
  /** A stale CRD is known to be still in place. */
  certain: boolean;
}

export interface HoldFacts {
  readOnly: Hold<ReadOnlyGate> | undefined;
  /** Why the action cannot work on this kind. */
  unfit: string | undefined;
  /** Undefined while a trial would prove nothing. */
  cause: Cause | undefined;
}

export interface HoldPlan extends HoldFacts {
  /** What the webhook must match from now on. */
  subjects: string[];
  /** The objects to wake now. */
  nudges: string[];
}

/**
 * Throttle refuses writes, since a delay also holds a worker. But where the controller does not retry, only a nudge
 * makes up for a refused write, so one that may not be nudged is delayed. A lost Event does no harm.
 */
export function mustDelay({ resource, facts }: Pick<WatchedKind, 'resource' | 'facts'>, lastHandled: boolean): boolean {
  return !aboutField(resource) && nudgeAnnotation(facts, lastHandled) === undefined;
}

/**
 * A held loop may fall silent, so only a trial can show that its cause is gone: the hold is lifted, the object is
 * nudged, and the loop comes back or does not.
 */
export class Holding {
  readonly action: 'Damp' | 'Throttle';
  readonly #hot: HotObjects;
  readonly #firstHoldMs: number;
  /** A throttled loop writes at each turn, or at twice the wait if it backs off. After this long it has stopped. */
  readonly #quietMs: number;
  readonly #nudgeAt = new Map<string, Monotonic>();
  #holdMs: number;
  #hold: { until: Monotonic; fingerprint: string | undefined } | undefined;

  constructor(action: Holding['action'], hot: HotObjects, intervalMs: number, perMs: number) {
    this.action = action;
    this.#hot = hot;
    this.#firstHoldMs = this.#holdMs = Math.min(Math.max(perMs, FIRST_HOLD_MS[action]), LONGEST_HOLD_MS);
    this.#quietMs = SETTLE_MS + 2 * LONGEST_WAIT * intervalMs;
  }

  get hasNudgesLeft(): boolean {
    return this.#nudgeAt.size > 0;
  }

  plan(facts: HoldFacts, now: Monotonic): HoldPlan {
    const hot = this.#hot;
    if (hot.all.size === 0) this.#holdMs = this.#firstHoldMs;
    const allowed = !facts.readOnly && facts.unfit === undefined;
    const held = hot.in('Held');
    if (held.length > 0 && (!allowed || this.#isTrialDue(facts.cause, now))) {
      this.#hold = undefined;
      this.#holdMs = Math.min(this.#holdMs * 2, LONGEST_HOLD_MS);
      this.#lift(held, now);
    } else if (this.action === 'Throttle') {
      this.#lift(facts.cause ? held.filter(([, object]) => this.#hasStopped(object, now)) : [], now);
    } else {
      for (const [key, object] of held) if (!this.#suits(object)) hot.release(key, now);
    }

    const subjects = allowed ? [...hot.in('Held'), ...this.#candidates()].slice(0, MAX_HELD).map(([key]) => key) : [];
    if (subjects.length === 0) this.#hold = undefined;
    else this.#hold ??= { until: plus(now, this.#holdMs), fingerprint: facts.cause?.fingerprint };
    return { ...facts, subjects, nudges: this.#takeNudges(now) };
  }

  /** Takes the webhook's answer to the plan. `account` is the name of the target's ServiceAccount. */
  settle(plan: HoldPlan, fault: WebhookFault | undefined, account: string, now: Monotonic): Outcome {
    const { action } = this;
    const hot = this.#hot;
    if (plan.subjects.length === 0) return this.#whyNot(plan);
    if (!fault || fault.reason === 'WebhookUnreachable') {
      // The route stays declared, and may take effect at any moment.
      for (const key of plan.subjects) if (hot.all.get(key)?.state === 'Looping') hot.hold(key, now);
    }
    if (fault) return { ...cannot(action, fault.message), reason: fault.reason };
    const done = DONE[action].reason.toLowerCase();
    if (hot.all.values().some((object) => isLeaking(object, now))) {
      return cannot(action, `the writes go on, and only those of ServiceAccount ${account} are ${done}`);
    }
    const rest = hot.in('Looping').find(([, object]) => !this.#suits(object));
    if (rest) return cannot(action, `while the other objects are damped, on some ${whatElseChanges(rest[1])}`);
    return plan.subjects.length < MAX_HELD
      ? DONE[action]
      : cannot(action, `only the first ${MAX_HELD} objects are ${done}`);
  }

  #suits({ explanation }: HotObject): boolean {
    return this.action === 'Throttle' || explanation === undefined || endsByDamping(explanation);
  }

  /** An object that was not explained is taken to loop like the others. If it does not, damping lets its writes pass. */
  #candidates(): [string, HotObject][] {
    const anySuits = this.#hot.all.values().some((object) => object.explanation && this.#suits(object));
    return anySuits ? this.#hot.in('Looping').filter(([, object]) => this.#suits(object)) : [];
  }

  #isTrialDue(cause: Cause | undefined, now: Monotonic): boolean {
    if (!this.#hold || !cause) return false;
    this.#hold.fingerprint ??= cause.fingerprint;
    return this.#hold.fingerprint !== cause.fingerprint || (!cause.certain && now >= this.#hold.until);
  }

  /** A controller that gives up after a refusal is quiet too, so each relapse doubles the wait. */
  #hasStopped({ writtenAt, since, relapses }: HotObject, now: Monotonic): boolean {
    return now - Math.max(writtenAt, since) >= Math.min(this.#quietMs * 2 ** relapses, LONGEST_HOLD_MS);
  }

  /** One damped object speaks for all. Each throttled one is woken, since its last write may have been refused. */
  #lift(objects: [string, HotObject][], now: Monotonic): void {
    for (const [key] of objects) this.#hot.release(key, now);
    const named = objects.filter(([key]) => !isGroup(key));
    for (const [key] of this.action === 'Damp' ? named.slice(0, 1) : named) {
      this.#nudgeAt.set(key, plus(now, NUDGE_DELAY_MS));
    }
  }

  #takeNudges(now: Monotonic): string[] {
    const due = [...this.#nudgeAt].filter(([, at]) => now >= at).slice(0, NUDGES_AT_ONCE);
    for (const [key] of due) this.#nudgeAt.delete(key);
    const asleep = due.map(([key]) => key).filter((key) => (this.#hot.all.get(key)?.state ?? 'OnTrial') === 'OnTrial');
    // Their trial begins now.
    for (const key of asleep) this.#hot.release(key, now);
    return asleep;
  }

  #whyNot({ readOnly, unfit }: HoldFacts): Outcome {
    const example = this.#hot.example();
    if (!example) return VERIFYING;
    if (!this.#suits(example)) return cannot(this.action, whatElseChanges(example));
    return readOnly && unfit === undefined ? heldBack(this.action, readOnly) : cannot(this.action, unfit ?? '');
  }
}

function whatElseChanges({ explanation }: HotObject): string {
  const paths = listPaths(explanation?.undampable ?? []);
  const what = paths ? `change ${paths}` : 'create objects';
  return `the writes ${what}, and damping holds back only lastTransitionTime, the order of status lists and the status paths in dampPaths. ${OFFER_THROTTLE}`;
}
