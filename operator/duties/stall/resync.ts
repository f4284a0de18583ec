// Meets resyncPeriod where the controller has no setting for it: one nudge for each object, spread over the period.
import { millis } from '../../api/duration.ts';
import type { Hold, NudgeGate } from '../../model/gates.ts';
import { wantsResync } from '../../model/nudging.ts';
import { NEVER, plus, type Monotonic } from '../../model/time.ts';
import { knobFor } from '../../podspec/knobs.ts';
import type { PolicyContext } from '../../target/context.ts';
import { nudge } from '../../target/nudge.ts';
import type { Services } from '../duty.ts';
import type { StallWatch } from './kind-watch.ts';
import { upSince } from './rules/uptime.ts';

const TICK_MS = 1000;
/** For one kind. Past this rate, a resync takes longer than its period. */
const MAX_NUDGES_PER_TICK = 10;

export class Resync {
  readonly #watch: StallWatch;
  #round: Iterator<string> | undefined;
  #credit = 0;
  #creditedAt: Monotonic | undefined;

  constructor(watch: StallWatch) {
    this.#watch = watch;
  }

  async send(services: Services, context: PolicyContext): Promise<{ hold?: Hold<NudgeGate>; deadline: Monotonic }> {
    const { kind, cache, nudgeAnnotation } = this.#watch;
    const { policy, target, readOnly } = context;
    const periodMs = millis(kind.rule.resyncPeriod);
    const applies = wantsResync(kind) && !knobFor('resyncPeriod', policy.spec, target) && upSince(target) !== undefined;
    if (!applies || periodMs === undefined || nudgeAnnotation === undefined || readOnly || !cache.state().live)
      return { deadline: NEVER };
    const now = services.clock.now();
    const elapsedMs = now - (this.#creditedAt ?? now);
    const perMs = cache.items.size / periodMs;
    const most = Math.min(MAX_NUDGES_PER_TICK, cache.items.size, 1 + (elapsedMs * MAX_NUDGES_PER_TICK) / TICK_MS);
    this.#credit = Math.min(this.#credit + elapsedMs * perMs, most);
    this.#creditedAt = now;
    let hold: Hold<NudgeGate> | undefined;
    for (; this.#credit >= 1; this.#credit--) {
      const key = this.#nextKey();
      if (key === undefined || cache.items.get(key)?.state === 'Exempt') continue;
      hold ??= await nudge(services, context, kind.resource, key, nudgeAnnotation);
      if (!hold) services.metrics.actionTaken(policy, 'Nudge');
    }
    return { hold, deadline: plus(now, Math.min(periodMs, Math.max(TICK_MS, (1 - this.#credit) / perMs))) };
  }

  #nextKey(): string | undefined {
    const next = this.#round?.next();
    if (next && !next.done) return next.value;
    this.#round = this.#watch.cache.items.keys();
    return this.#round.next().value as string | undefined;
  }
}
