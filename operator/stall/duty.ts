// Keeps a controller responsive: detect a stall, rule out what a restart cannot cure, then nudge or restart.
import { startupGraceMs } from '../api/policy.ts';
import type { NextAction } from '../api/status-schema.ts';
import type { Duty, DutyReport, Hold, PolicyContext, Wake, WatchedKind } from '../controller/contract.ts';
import { sameIncident } from '../controller/incidents.ts';
import { describeConversionFailure } from '../detect/causes.ts';
import { callsForRestart, type Finding } from '../detect/finding.ts';
import { abandonedAfterMs, leaderlessFinding } from '../detect/lease.ts';
import { nudge } from '../enforce/nudge.ts';
import { RETRY_GATE_MS } from '../enforce/restarter.ts';
import { massStallHold } from '../plan/cluster-gates.ts';
import { pendingRestart } from '../plan/restart-history.ts';
import { BLIND_HOLD, planRestart } from '../plan/restart-plan.ts';
import { sameKind } from '../profiles/facts.ts';
import { confirmed } from './confirm.ts';
import { Diagnostician, type Suspicion } from './diagnosis.ts';
import { closeIncidents } from './endings.ts';
import { RECONNECT_MS, upSince } from './kind-watch.ts';
import { KindSet } from './kind-set.ts';
import { MetricsWatch, type MetricsReport } from './metrics-watch.ts';
import { kindStatuses, responsiveness, type Judged } from './report.ts';
import { Restarts, type StallServices } from './restarts.ts';

const MAX_NUDGED_OBJECTS = 10;
const LONGEST_NUDGE_WAIT_MS = 30_000;
const GRACE_HOLD: Hold = { gate: 'StartupGrace', message: 'The controller has only just started.' };
const UNSURE_HOLD: Hold = {
  gate: 'CauseUnknown',
  message: "The controller's log cannot be read, so an outside cause is not ruled out.",
};

interface Survey {
  judged: Judged[];
  metrics: MetricsReport;
  findings: Finding[];
  unsure: boolean;
}

export class StallDuty implements Duty {
  readonly #services: StallServices;
  /** The duties of all policies, for telling when most targets stall at once. */
  readonly #peers: Set<StallDuty>;
  readonly #wake: Wake;
  readonly #kinds: KindSet;
  readonly #diagnostician: Diagnostician;
  readonly #metrics: MetricsWatch;
  readonly #restarts: Restarts;
  #namespace = '';
  #stalled = false;
  #hadCause = false;
  /** Clock.now() from which time counts again, after an outside cause has ended. */
  #calmFrom = -Infinity;
  #deadline = Infinity;

  constructor(services: StallServices, peers: Set<StallDuty>, wake: Wake) {
    this.#services = services;
    this.#peers = peers;
    this.#wake = wake;
    this.#kinds = new KindSet(services, wake);
    this.#diagnostician = new Diagnostician(services, wake);
    this.#metrics = new MetricsWatch(services, wake);
    this.#restarts = new Restarts(services, wake);
  }

  async reconcile(context: PolicyContext): Promise<DutyReport> {
    const { policy, target } = context;
    const { incidents } = this.#services;
    this.#namespace = target.key.namespace;
    const parts = this.#kinds.sync(context, this.#restarts.history(target.key));
    const watches = parts.map(({ watch }) => watch);
    if (watches.some(({ enforced }) => enforced)) this.#peers.add(this);
    else this.#peers.delete(this);

    // A restart's effect is settled first, so that objects which it did not help are not judged as a new stall.
    await this.#restarts.verify(context, await this.#afterRestart(context));
    const { judged, metrics, findings, unsure } = await this.#survey(context);
    const pending = pendingRestart(this.#restarts.history(target.key));
    for (const finding of findings) {
      const evidence =
        callsForRestart(finding) && !pending
          ? { ...finding.evidence, metrics: this.#firstMetrics(context, finding, metrics) }
          : finding.evidence;
      await incidents.report(context, finding, { summary: finding.summary, evidence });
    }
    const restart = await this.#remedy(context, findings, unsure, judged);
    const { wakeups, nudging } = await this.#kinds.nudge(context);
    const lost = wakeups.flatMap(({ report }) => report.finding ?? []);
    for (const finding of lost) await incidents.report(context, finding, finding);

    const verifying = pendingRestart(this.#restarts.history(target.key));
    const stillOpen = await closeIncidents(this.#services, context, {
      findings: [...findings, ...lost],
      judged,
      wakeups,
      verifying,
      metrics,
    });
    await this.#restarts.remember(context, watches);
    const unwatched = policy.spec.kinds.some(
      (rule) => rule.timeouts?.reconcile && !context.kinds.some((kind: WatchedKind) => sameKind(kind.rule, rule)),
    );
    const awaiting = (verifying?.incidents[0] ?? stillOpen[0])?.class as Finding['class'] | undefined;
    const condition = responsiveness({
      judged,
      findings: [...findings, ...lost],
      metrics,
      running: upSince(target) !== undefined,
      awaiting,
      unwatched,
    });
    const quiet = judged.every(({ watch, verdict }) => !verdict?.lingering && watch.tracker.excused.size === 0);
    if (condition.status === 'True' && quiet && (target.lease?.alive ?? true)) await this.#restarts.faultGone(context);
    return {
      condition,
      status: { kinds: kindStatuses(policy.spec.kinds, watches, metrics, policy.status?.kinds) },
      nextAction: restart ?? nudging,
    };
  }

  release(): Promise<void> {
    this.close();
    return Promise.resolve();
  }

  close(): void {
    this.#peers.delete(this);
    this.#kinds.close();
  }

  /** Stalled, or half way there: targets that stall together do not reach their deadlines together. */
  #stalling(): boolean {
    const now = this.#services.clock.now();
    return (
      this.#stalled ||
      this.#kinds.watches().some(({ tracker }) => {
        const oldest = tracker.changes
          .values()
          .find(
            ({ id, signal }) =>
              !tracker.excused.has(id) && (signal !== 'Untouched' || tracker.shown.has('LastHandled')),
          );
        return (
          oldest !== undefined &&
          tracker.lastAnswerAt <= oldest.since &&
          now - oldest.since > (tracker.options.timeoutMs ?? Infinity) / 2
        );
      })
    );
  }

  /** Metric values change with each scrape, so an incident keeps those from its opening until the restart. */
  #firstMetrics({ policy }: PolicyContext, finding: Finding, metrics: MetricsReport): MetricsReport['evidence'] {
    const isOpen = this.#services.incidents.open(policy).some((key) => sameIncident(key, finding));
    return isOpen ? undefined : metrics.evidence;
  }

  #judge({ target }: PolicyContext): Judged[] {
    const now = this.#services.clock.now();
    return this.#kinds.watches().map((watch) => ({ watch, verdict: watch.judge(target, this.#calmFrom, now) }));
  }

  #checkMetrics(context: PolicyContext): Promise<MetricsReport> {
    const limits = this.#kinds
      .watches()
      .flatMap(({ kind, tracker: { options } }) =>
        options.timeoutMs === undefined
          ? []
          : { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, timeoutMs: options.timeoutMs },
      );
    return this.#metrics.check(context, limits);
  }

  async #afterRestart(context: PolicyContext): Promise<Parameters<Restarts['verify']>[1]> {
    const pending = pendingRestart(this.#restarts.history(context.target.key));
    const findings = pending ? (await this.#checkMetrics(context)).findings : [];
    const backlog =
      pending !== undefined &&
      this.#kinds
        .watches()
        .some(({ tracker, limitMs }) => this.#services.clock.now() < tracker.lastLateAnswerAt + limitMs);
    return { watches: this.#kinds.watches(), findings, graceMs: startupGraceMs(context.policy.spec), backlog };
  }

  async #survey(context: PolicyContext): Promise<Survey> {
    const { clock, metrics: telemetry, incidents } = this.#services;
    const graceMs = startupGraceMs(context.policy.spec);
    const metrics = await this.#checkMetrics(context);
    const judged = this.#judge(context);
    const found = [
      ...this.#leaderless(context, graceMs),
      ...judged.flatMap((entry) => this.#kindFindings(context, entry, metrics)),
    ];
    const stalled = found.some(callsForRestart);
    if (stalled && !this.#stalled && this.#deadline <= clock.now())
      telemetry.verdictDelay((clock.now() - this.#deadline) / 1000);
    this.#deadline = Math.min(...judged.map(({ verdict }) => verdict?.nextDeadline ?? Infinity));
    if (this.#deadline < Infinity) this.#wake(this.#deadline - clock.now());

    const causeOpen = incidents.open(context.policy).some((key) => !key.subject && key.class !== 'Leaderless');
    const { cause, unsure = false } = await this.#diagnostician.diagnose(
      context,
      suspicionOf(stalled, judged, causeOpen),
      graceMs,
    );
    const causeEnded = this.#hadCause && !cause;
    this.#hadCause = cause !== undefined;
    this.#stalled = stalled && !cause;
    if (causeEnded) {
      this.#calmFrom = clock.now() + Math.min(graceMs, RECONNECT_MS);
      return this.#survey(context);
    }
    if (!cause) return { judged, metrics, findings: found, unsure };
    const explained = { ...cause, evidence: found.find(({ waits }) => waits)?.evidence };
    return { judged, metrics, findings: [explained, ...found.filter((finding) => !callsForRestart(finding))], unsure };
  }

  #kindFindings({ target }: PolicyContext, { watch, verdict }: Judged, metrics: MetricsReport): Finding[] {
    const { apiVersion, kind } = watch.kind.resource;
    const state = watch.state();
    if (!state.live && state.fault === 'ConversionFailed') {
      return [
        {
          class: 'ExternalCause',
          subject: { apiVersion, kind },
          summary: describeConversionFailure(kind),
          explainsStall: true,
        },
      ];
    }
    if (!verdict) return [];
    const hung = metrics.findings.find(({ subject }) => subject && sameKind(subject, watch.kind.resource));
    const up = upSince(target);
    const now = this.#services.clock.now();
    const settled = up !== undefined && now >= watch.graceEnds(target, up) && now >= this.#calmFrom + watch.limitMs;
    if (!hung || !settled || verdict.state === 'Backlog') return verdict.findings;
    const [stall, ...others] = verdict.findings;
    // The metrics tell a hung reconcile from a dead watch, even while nothing else changes.
    if (stall && callsForRestart(stall)) return [{ ...stall, class: 'StuckWorker', summary: hung.summary }, ...others];
    // The hang is then that of an object which a restart has already failed to help.
    return watch.tracker.excused.size > 0 ? verdict.findings : [{ ...hung, evidence: undefined }, ...verdict.findings];
  }

  #leaderless({ policy, target }: PolicyContext, graceMs: number): Finding[] {
    const { lease, pods, observedSince } = target;
    const watches = this.#kinds.watches();
    const enforced = policy.spec.target.lease !== undefined || watches.some((watch) => watch.enforced);
    const starts = pods.flatMap(({ ready, terminating, runningSince }) =>
      ready && !terminating ? (runningSince ?? []) : [],
    );
    if (!enforced || !lease?.inUse || starts.length === 0) return [];
    const limit = abandonedAfterMs(lease.durationMs);
    const left =
      Math.max(lease.changedAt, observedSince, this.#calmFrom, Math.max(...starts) + graceMs) +
      limit -
      this.#services.clock.now();
    if (left <= 0) return [leaderlessFinding(lease.namespace, lease.name, lease.durationMs)];
    this.#wake(left);
    return [];
  }

  /** Takes the next step towards a restart, or says what holds it. */
  async #remedy(
    context: PolicyContext,
    findings: Finding[],
    unsure: boolean,
    judged: Judged[],
  ): Promise<NextAction | undefined> {
    const { incidents, restarter, config } = this.#services;
    const stalls = findings.filter(callsForRestart);
    for (const { watch } of judged) {
      if (!stalls.some(({ subject }) => subject && sameKind(subject, watch.kind.resource))) watch.nudgedAt = undefined;
    }
    const plan = planRestart({
      spec: context.policy.spec,
      target: context.target,
      findings,
      history: this.#restarts.history(context.target.key),
      watchesLive: !context.blind,
      massStall:
        stalls.length > 0
          ? massStallHold(
              [...this.#peers].map((peer) => ({ namespace: peer.#namespace, stalling: peer.#stalling() })),
              config.massStallMinimum,
            )
          : undefined,
      wall: restarter.steadyWall(),
      localWall: this.#services.clock.wall(),
    });
    if (plan.step === 'None') {
      if (judged.some(({ verdict }) => verdict?.state === 'Starting')) return { action: 'Restart', ...GRACE_HOLD };
      const interrupted =
        context.blind &&
        incidents.open(context.policy).some((key) => key.class === 'DeadWatch' || key.class === 'StuckWorker');
      return interrupted ? { action: 'Restart', ...BLIND_HOLD } : undefined;
    }
    const waitingOnNudges = await Promise.all(stalls.map((finding) => this.#nudgeFirst(context, finding)));
    if (!waitingOnNudges.includes(false))
      return { action: 'Restart', gate: 'Nudged', message: 'The objects were nudged, which may be enough.' };

    let hold = plan.step === 'Hold' ? plan.hold : unsure ? UNSURE_HOLD : undefined;
    if (plan.step === 'Evict' && !hold) {
      hold = await this.#restarts.restart(context, plan.pod, stalls, () => this.#confirm(context, plan.pod, stalls));
    }
    if (!hold) return undefined;
    const until = plan.step === 'Hold' ? plan.until : undefined;
    if (!context.readOnly && until !== Infinity)
      this.#wake(until === undefined ? RETRY_GATE_MS : until - restarter.steadyWall());
    const action = { action: 'Hold', message: `${hold.gate}: ${hold.message}` } as const;
    if (hold.gate !== 'Verifying') for (const finding of stalls) await incidents.report(context, finding, { action });
    return { action: 'Restart', ...hold };
  }

  async #confirm(context: PolicyContext, pod: Parameters<typeof confirmed>[2], stalls: Finding[]): Promise<Finding[]> {
    this.#metrics.expire();
    const { findings: hung, evidence } = await this.#checkMetrics(context);
    const stillShown = stalls.filter(
      (finding) =>
        finding.waits ?? (finding.class === 'Leaderless' || hung.some((other) => sameIncident(other, finding))),
    );
    for (const finding of stillShown)
      await this.#services.incidents.report(context, finding, { evidence: { metrics: evidence } });
    return confirmed(this.#services.kube, context, pod, stillShown, this.#kinds.watches());
  }

  /** A stuck object is nudged once before any restart. True while that may yet work. */
  async #nudgeFirst(context: PolicyContext, finding: Finding): Promise<boolean> {
    const { clock, incidents, metrics } = this.#services;
    const { subject, waits } = finding;
    const watch = this.#kinds.watches().find(({ kind }) => subject && sameKind(kind.resource, subject));
    const annotation = watch?.nudgeAnnotation;
    if (finding.class !== 'StuckWorker' || !waits || !watch || annotation === undefined) return false;
    if (watch.nudgedAt === undefined) {
      const keys = [...new Set(waits.slice(0, MAX_NUDGED_OBJECTS).map(({ key }) => key))];
      const holds = await Promise.all(
        keys.map((key) => nudge(this.#services, context, watch.kind.resource, key, annotation)),
      );
      if (!holds.includes(undefined)) return false;
      watch.nudgedAt = clock.now();
      metrics.actionTaken(context.policy, 'Nudge');
      await incidents.report(context, finding, { action: { action: 'Nudge', message: `Nudged ${keys.join(', ')}.` } });
    }
    const left = watch.nudgedAt + Math.min(watch.limitMs, LONGEST_NUDGE_WAIT_MS) - clock.now();
    if (left > 0) this.#wake(left);
    return left > 0;
  }
}

function suspicionOf(stalled: boolean, judged: Judged[], causeOpen: boolean): Suspicion {
  if (stalled) return 'Stalled';
  const overdue = judged.map(({ verdict }) => (verdict?.unproven.length ?? 0) + (verdict?.excused.length ?? 0));
  if (overdue.some(Boolean)) return { doubtful: overdue.join() };
  // After a failover the clocks have started again, and the cause may well be there still.
  return causeOpen && judged.some(({ verdict }) => !verdict || verdict.lingering) ? 'Stalled' : undefined;
}
