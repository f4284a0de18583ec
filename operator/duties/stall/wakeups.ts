// Watches what a kind's objects own, and wakes an object whose condition has gone stale against it.
import { NUDGE_ANNOTATION } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import type { Resource } from '../../api/resources.ts';
import type { Hold, NudgeGate } from '../../model/gates.ts';
import { earliest, NEVER, plus, type Monotonic } from '../../model/time.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import type { PolicyContext } from '../../target/context.ts';
import { RETRY_GATE_MS } from '../../target/disrupt.ts';
import { nudge } from '../../target/nudge.ts';
import { resolveScope } from '../../target/scope.ts';
import type { Services } from '../duty.ts';
import type { StallWatch } from './kind-watch.ts';
import type { LostWakeup } from './rules/finding.ts';
import { nudgeDue, MAX_NUDGES } from './rules/nudges.ts';
import type { Disagreement, OwnedDigest, OwnershipTracker } from './rules/ownership.ts';
import { markOf } from './rules/marks.ts';
import { upSince } from './rules/uptime.ts';

/** Objects woken in one pass, and what each owns. */
const BATCH = 10;
const NEXT_BATCH_MS = 1000;
const RETRY_OWNED_MS = 60_000;

interface OwnedWatch {
  resource: Resource;
  /** The namespaces watched, to notice when the target's rights change. */
  scope: string;
  cache: Cache<OwnedDigest & { status: number }>;
}

export interface WakeupReport {
  /** Of the kind's settings. */
  id: string;
  deadline: Monotonic;
  finding?: LostWakeup;
  hold?: Hold<NudgeGate | 'NoNudge'>;
  /** Whether an open incident may end: nothing disagrees, or only what our nudges did not change. */
  ended?: 'Recovered' | 'Unhelped';
}

export class Wakeups {
  readonly #platform: Platform;
  readonly #watch: StallWatch;
  readonly #wake: Wake;
  readonly #owned = new Map<OwnershipTracker, OwnedWatch>();

  constructor(platform: Platform, watch: StallWatch, wake: Wake) {
    this.#platform = platform;
    this.#watch = watch;
    this.#wake = wake;
  }

  async reconcile(services: Services, context: PolicyContext): Promise<WakeupReport> {
    const report: WakeupReport = { id: this.#watch.tracker.settings.id, deadline: NEVER, ended: 'Recovered' };
    const { lease } = context.target;
    const up = lease?.inUse && lease.holder === undefined ? undefined : upSince(context.target);
    for (const ownership of this.#watch.ownerships) {
      const owned = await this.#open(context, ownership);
      if (!owned) report.deadline = earliest(report.deadline, plus(services.clock.now(), RETRY_OWNED_MS));
      if (!owned?.cache.state().live || !this.#watch.cache.state().live) report.ended = undefined;
      else if (ownership.disagreements.size === 0) continue;
      else if (up === undefined) report.ended = undefined;
      else await this.#wakeStale(services, context, { ownership, resource: owned.resource, up }, report);
    }
    return report;
  }

  close(): void {
    for (const { cache } of this.#owned.values()) cache.close();
  }

  async #wakeStale(
    services: Services,
    context: PolicyContext,
    { ownership, resource, up }: { ownership: OwnershipTracker; resource: Resource; up: Monotonic },
    report: WakeupReport,
  ): Promise<void> {
    const { clock, incidents, metrics } = services;
    const now = clock.now();
    const all = [...ownership.disagreements.values()];
    // A restarted controller has lost whatever we told the last one.
    for (const entry of all) if (entry.lastNudgeAt < up) entry.nudges = 0;
    const dueAt = (entry: Disagreement): Monotonic => nudgeDue(entry, ownership.withinMs, up);
    const active = all.filter((entry) => entry.nudges < MAX_NUDGES || now < dueAt(entry));
    const stale = active.filter((entry) => entry.nudges > 0 || now >= dueAt(entry));
    report.ended = active.length === 0 && report.ended ? 'Unhelped' : undefined;

    if (stale.length > 0) {
      const finding = ownership.finding(stale);
      report.finding ??= finding;
      const due = stale.filter((entry) => now >= dueAt(entry)).slice(0, BATCH);
      for (const entry of due) {
        report.hold = await this.#nudgeBoth(services, context, ownership, resource, entry.owner);
        if (report.hold) break;
        entry.nudges++;
        entry.lastNudgeAt = now;
        metrics.actionTaken(context.policy, 'Nudge');
        const message = `Nudged ${this.#watch.kind.resource.kind} ${entry.owner} and the ${resource.kind} that it owns.`;
        await incidents.report(context, finding, { ...finding, action: { action: 'Nudge', message } });
      }
    }
    const next = active.reduce((time, entry) => earliest(time, dueAt(entry)), NEVER);
    report.deadline = earliest(
      report.deadline,
      next > now ? next : plus(now, report.hold ? RETRY_GATE_MS : NEXT_BATCH_MS),
    );
  }

  /** Either nudge may be the one that the controller hears, so one is enough. */
  async #nudgeBoth(
    services: Services,
    context: PolicyContext,
    ownership: OwnershipTracker,
    resource: Resource,
    owner: string,
  ): Promise<Hold<NudgeGate | 'NoNudge'> | undefined> {
    const annotation = this.#watch.nudgeAnnotation;
    if (annotation === undefined)
      return { gate: 'NoNudge', message: "A foreign annotation would fire this controller's update handlers." };
    const holds = await Promise.all([
      ...ownership
        .ownedBy(owner)
        .slice(0, BATCH)
        .map((key) => nudge(services, context, resource, key, NUDGE_ANNOTATION)),
      nudge(services, context, this.#watch.kind.resource, owner, annotation),
    ]);
    return holds.includes(undefined) ? undefined : holds[0];
  }

  async #open(context: PolicyContext, ownership: OwnershipTracker): Promise<OwnedWatch | undefined> {
    const { kube, watches, clock, config } = this.#platform;
    const resource = await kube.resolve(ownership.rule);
    const scope = resource && (await resolveScope(config, context.access, resource, this.#watch.kind.namespaces));
    const known = this.#owned.get(ownership);
    const watched = JSON.stringify(scope?.namespaces ?? 'all');
    if (scope && known?.scope === watched) return known;
    known?.cache.close();
    this.#owned.delete(ownership);
    ownership.forgetAllOwned(clock.now());
    if (!resource || !scope || scope.namespaces?.length === 0) return undefined;
    const cache = watches.cache<KubeObject, OwnedDigest & { status: number }>({
      kind: resource,
      namespaces: scope.namespaces,
      digest: (object, previous) => {
        const digest = ownership.seeOwned(object, previous, clock.now());
        if (!digest) return undefined;
        // Our nudge changes neither the spec nor, but for observedGeneration, the status.
        const status = markOf([object.spec, { ...(object.status as object), observedGeneration: undefined }]);
        if (previous && previous.status !== status) this.#watch.tracker.extend(digest.owner, clock.now());
        return { ...digest, status };
      },
      onRemove: (key, digest) => ownership.forgetOwned(key, digest, clock.now()),
      onState: () => this.#wake(),
    });
    const opened = { resource, scope: watched, cache };
    this.#owned.set(ownership, opened);
    return opened;
  }
}
