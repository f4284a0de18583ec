// What one target's ServiceAccount may do, and for how long each answer is believed.
import type { AccessRequest, ServiceAccountName } from '../model/rights.ts';
import { earliest, latest, LONG_AGO, NEVER, plus, type Clock, type Monotonic } from '../model/time.ts';
import type { Kube } from '../platform/kube/client.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import { Reviewer, type Review } from './reviewer.ts';

/** The default age of an answer, and the shortest time between two reviews of one question. */
export const ACCESS_RECHECK_MS = 5000;
/** Time between two reviews while we see every change of RBAC. It is then only a safety net. */
const SWEEP_MS = 30 * 60_000;
/** The same while we do not. With the grace, a withdrawn right ends within a minute. */
const POLL_MS = 40_000;
/** How long a permission outlasts a review that is due and cannot be made. */
const GRACE_MS = 15_000;
/** An API server can lag behind our watch, so an answer this soon after a change is asked for once more. */
const SETTLE_MS = 10_000;
const UNUSED_MS = 5 * 60_000;

interface Answer extends Review {
  askedAt: Monotonic;
  usedAt: Monotonic;
  /** When a change of RBAC calls for another review. */
  doubtedFrom: Monotonic;
  /** When RBAC last changed in a way that concerns it. */
  changedAt: Monotonic;
  namespace: string | undefined;
  /** Something that lasts, such as a watch, rests on it. */
  standing: boolean;
}

/** It reviews only when asked, so its reviews end with its policy. */
export class TargetAccess {
  readonly account: ServiceAccountName;
  readonly #clock: Clock;
  readonly #reviewer: Reviewer;
  readonly #answers = new Map<string, Answer>();
  readonly #stopListening: (() => void) | undefined;
  #rbacChangedAt = LONG_AGO;
  #closed = false;

  constructor(kube: Kube, clock: Clock, account: ServiceAccountName, shared?: { reviewer: Reviewer; wake: Wake }) {
    this.#clock = clock;
    this.account = account;
    this.#reviewer = shared?.reviewer ?? new Reviewer(kube, clock);
    this.#stopListening = shared?.reviewer.rbac?.listen({
      namespace: account.namespace,
      stateChanged: () => shared.wake(),
      rightsMayHaveChanged: (where) => {
        if (this.#doubt(where)) shared.wake();
      },
    });
  }

  /**
   * With `maxAgeMs` Infinity the answer is kept current: the policy is woken when it may have changed, and must then
   * ask again. Throws ReviewsLimited when the namespace has used up its share.
   */
  async may(request: AccessRequest, maxAgeMs = ACCESS_RECHECK_MS): Promise<boolean> {
    const { verb, group, resource, subresource, namespace, name } = request;
    const key = [verb, group, resource, subresource, namespace, name].join('/');
    const now = this.#clock.now();
    const known = this.#answers.get(key);
    const standing = maxAgeMs === Infinity || (known?.standing ?? false);
    if (known) Object.assign(known, { usedAt: now, standing });
    const dueAt = known ? earliest(this.#dueAt(known), plus(known.askedAt, maxAgeMs)) : now;
    if (known && now < dueAt) return known.allowed;
    try {
      const review = await this.#reviewer.review(this.account, request, { isNew: !known, held: this.#answers.size });
      const changedAt = known?.changedAt ?? this.#rbacChangedAt;
      const unsettled = changedAt > now - SETTLE_MS;
      const doubtedFrom = unsettled ? plus(now, review.allowed ? SETTLE_MS : ACCESS_RECHECK_MS) : NEVER;
      this.#keep(key, { ...review, askedAt: now, usedAt: now, doubtedFrom, changedAt, namespace, standing });
      return review.allowed;
    } catch (error) {
      if (known && maxAgeMs === Infinity && (!known.allowed || now < dueAt + GRACE_MS)) return known.allowed;
      throw error;
    }
  }

  /** Ends a reconcile that began at `began`. Returns when the first standing answer that it used is due. */
  nextReview(began: Monotonic): Monotonic {
    let next = NEVER;
    for (const [key, answer] of this.#answers) {
      if (answer.usedAt < began - (answer.standing ? UNUSED_MS : ACCESS_RECHECK_MS)) this.#keep(key, undefined);
      else if (answer.standing && answer.usedAt >= began) next = earliest(next, this.#dueAt(answer));
    }
    // What is still due could not be reviewed.
    return next > began ? next : plus(this.#clock.now(), ACCESS_RECHECK_MS);
  }

  close(): void {
    this.#stopListening?.();
    for (const key of this.#answers.keys()) this.#keep(key, undefined);
    this.#closed = true;
  }

  #dueAt({ askedAt, doubtedFrom, byRbac }: Answer): Monotonic {
    return earliest(doubtedFrom, plus(askedAt, byRbac && this.#reviewer.rbac?.live() ? SWEEP_MS : POLL_MS));
  }

  #doubt(where: string | undefined): boolean {
    const now = (this.#rbacChangedAt = this.#clock.now());
    const doubted = [...this.#answers.values()].filter(({ namespace }) => where === undefined || namespace === where);
    for (const answer of doubted) {
      answer.changedAt = now;
      answer.doubtedFrom = earliest(answer.doubtedFrom, latest(now, plus(answer.askedAt, ACCESS_RECHECK_MS)));
    }
    return doubted.length > 0;
  }

  #keep(key: string, answer: Answer | undefined): void {
    if (this.#closed) return;
    const before = this.#answers.size;
    if (answer) this.#answers.set(key, answer);
    else this.#answers.delete(key);
    this.#reviewer.count(this.account.namespace, this.#answers.size - before);
  }
}
