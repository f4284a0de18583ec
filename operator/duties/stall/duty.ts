// Keeps a controller responsive: gathers the facts, runs the rules on them, and does what they conclude.
import type { TargetKey, WatchPolicy } from '../../api/policy.ts';
import type { NextAction } from '../../api/status-schema.ts';
import { massStallHold } from '../../model/cluster-gates.ts';
import { describeHold, type DisruptionGate, type Hold, type NudgeGate, type TimedHold } from '../../model/gates.ts';
import { sameIncident } from '../../model/incident-key.ts';
import { queueEvidence } from '../../model/queues.ts';
import { earliest, NEVER, plus } from '../../model/time.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { Duty, DutyReport, Services } from '../duty.ts';
import { restoreCanaries } from './canaries.ts';
import { isBorneOut, StalenessCheck } from './confirm.ts';
import { Diagnostician } from './diagnosis.ts';
import { historyOf, Restarts, saveHistory } from './restarts.ts';
import { assess, forgetProgram, type Assessment } from './rules/assess.ts';
import { conclude, explained, type Conclusion } from './rules/conclude.ts';
import { kindStatuses } from './rules/coverage.ts';
import { NO_MEMORY, type StallFacts } from './rules/facts.ts';
import { isStall, isSymptom, type Stall } from './rules/finding.ts';
import { afterTouch } from './rules/probes.ts';
import type { RestartGate } from './rules/restart-plan.ts';
import { Scraper } from './scraper.ts';
import { touch } from './touch.ts';
import { StallWatches, type KindParts } from './watches.ts';

const RETRY_STALE_MS = 1000;

export class StallDuty implements Duty {
  readonly #leader: () => Services;
  /** The duties of all policies, for telling when most targets stall at once. */
  readonly #peers: Set<StallDuty>;
  readonly #watches: StallWatches;
  readonly #scraper = new Scraper();
  readonly #diagnostician: Diagnostician;
  readonly #staleness: StalenessCheck;
  readonly #restarts = new Restarts();
  /** The nudges that an incident has been told of. */
  readonly #noted = new WeakSet<string[]>();
  #memory = NO_MEMORY;
  #standing = { namespace: '', stalling: false };
  #deadline = NEVER;

  constructor(platform: Platform, leader: () => Services, peers: Set<StallDuty>, wake: Wake) {
    this.#leader = leader;
    this.#peers = peers;
    this.#watches = new StallWatches(platform, wake);
    this.#diagnostician = new Diagnostician(platform);
    this.#staleness = new StalenessCheck(platform.kube);
  }

  observe(context: PolicyContext): void {
    for (const { watch } of this.#sync(context)) watch.allIsWell = true;
  }

  async reconcile(context: PolicyContext): Promise<DutyReport> {
    const services = this.#leader();
    const { policy, target } = context;
    const parts = this.#sync(context);
    const canaries = context.kinds.flatMap(
      (kind) => parts.find(({ watch }) => watch.kind === kind)?.watch.tracker.settings ?? [],
    );
    if (!context.blind)
      await restoreCanaries(
        services,
        target.key,
        canaries.flatMap(({ resource, canary }) => (canary ? { resource, ...canary } : [])),
      );
    await this.#restarts.settleDoubt(services, context);
    const wakeups = await Promise.all(parts.map((part) => part.wakeups.reconcile(services, context)));

    const { facts, assessment, isStale } = await this.#assess(services, context, parts);
    const diagnosis = await this.#diagnostician.diagnose(context, assessment.trouble, services.ledger);
    const conclusion = conclude(facts, assessment, {
      cause: diagnosis.cause,
      causeUnknown: diagnosis.unsure,
      lostWakeups: wakeups.flatMap(({ finding }) => finding ?? []),
      wakeupEnds: new Map(wakeups.flatMap(({ id, ended }) => (ended ? [[id, ended]] : []))),
      steadyWall: services.restarter.steadyWall(),
      blind: context.blind,
      massStall: this.#massStall(
        services,
        context,
        explained(assessment, { causeUnknown: false, cause: diagnosis.cause }).some(isStall),
      ),
    });
    this.#memory = conclusion.memory;
    this.#scraper.dueAt = conclusion.scrapeAt;
    for (const { watch } of parts)
      watch.allIsWell =
        conclusion.condition.status === 'True' && conclusion.kinds.every(({ memory }) => !memory.probe.round);

    const probing = await this.#touch(services, context, conclusion);
    await this.#report(services, context, facts, conclusion);
    const restart = await this.#restart(services, context, parts, conclusion);
    const resyncs = await Promise.all(parts.map(({ resync }) => resync.send(services, context)));

    const others = [diagnosis, ...wakeups, ...resyncs].map(({ deadline }) => deadline);
    this.#deadline = assessment.deadline;
    return {
      condition: conclusion.condition,
      status: { kinds: kindStatuses(facts, conclusion.kinds, policy.status?.kinds) },
      nextAction:
        planned('Restart', restart ?? conclusion.undecided) ??
        planned('Nudge', probing ?? [...wakeups, ...resyncs].find(({ hold }) => hold)?.hold),
      deadline: earliest(
        conclusion.deadline,
        restart?.retryAt ?? NEVER,
        isStale ? plus(facts.now, RETRY_STALE_MS) : NEVER,
        ...others,
      ),
    };
  }

  async release(_policy: WatchPolicy, target: TargetKey): Promise<void> {
    this.close();
    await restoreCanaries(this.#leader(), target);
  }

  close(): void {
    this.#peers.delete(this);
    this.#watches.close();
    this.#memory = NO_MEMORY;
  }

  #sync(context: PolicyContext): KindParts[] {
    const { parts, isNewProgram } = this.#watches.sync(context);
    if (isNewProgram) this.#memory = forgetProgram(this.#memory);
    if (parts.some(({ watch }) => watch.tracker.settings.limitMs > 0)) this.#peers.add(this);
    else this.#peers.delete(this);
    return parts;
  }

  /** A kind whose overdue objects a live read does not bear out is judged as if our watch of it were down. */
  async #assess(
    services: Services,
    context: PolicyContext,
    parts: KindParts[],
  ): Promise<{ facts: StallFacts; assessment: Assessment; isStale: boolean }> {
    const { clock, incidents } = services;
    const { policy, target } = context;
    const isTimed = parts.some(({ watch }) => watch.tracker.settings.limitMs > 0);
    const metrics = isTimed ? await this.#scraper.latest(services, context) : ({ state: 'None' } as const);
    const gather = (stale: KindParts[]): StallFacts => ({
      now: clock.now(),
      wall: clock.wall(),
      spec: policy.spec,
      target,
      kinds: parts.map((part) => ({
        ...part.watch.observe(policy),
        ...(stale.includes(part) && { watch: { state: 'Down' } }),
      })),
      metrics,
      history: historyOf(services, target.key),
      openIncidents: incidents.open(policy),
      mayTouch: !context.readOnly,
    });
    const facts = gather([]);
    const assessment = assess(facts, this.#memory);
    const stale: KindParts[] = [];
    for (const part of parts) {
      const findings = assessment.kinds.find(({ tracker }) => tracker === part.watch.tracker)?.findings ?? [];
      if (await this.#staleness.isStale(part.watch, findings.filter(isSymptom))) stale.push(part);
    }
    if (stale.length === 0) return { facts, assessment, isStale: false };
    const doubted = gather(stale);
    return { facts: doubted, assessment: assess(doubted, this.#memory), isStale: true };
  }

  #massStall(
    { config, metrics, clock }: Services,
    { target }: PolicyContext,
    stalling: boolean,
  ): Hold<'MassStall'> | undefined {
    if (stalling && !this.#standing.stalling && this.#deadline <= clock.now())
      metrics.verdictDelay((clock.now() - this.#deadline) / 1000);
    this.#standing = { namespace: target.key.namespace, stalling };
    return stalling
      ? massStallHold(
          [...this.#peers].map((peer) => peer.#standing),
          config.massStallMinimum,
        )
      : undefined;
  }

  async #touch(
    services: Services,
    context: PolicyContext,
    { kinds }: Conclusion,
  ): Promise<Hold<NudgeGate> | undefined> {
    const holds = kinds.map(async ({ settings, memory, probing }) => {
      if (!probing.touch) return memory.probe.held?.hold;
      const hold = await touch(services, context, settings, probing.touch);
      const probe = afterTouch(memory.probe, hold, services.clock.now());
      this.#memory = { ...this.#memory, kinds: { ...this.#memory.kinds, [settings.id]: { ...memory, probe } } };
      if (hold) this.#noted.add(memory.probe.nudged);
      return hold;
    });
    return (await Promise.all(holds)).find(Boolean);
  }

  async #report(
    services: Services,
    context: PolicyContext,
    facts: StallFacts,
    { findings, endings, history }: Conclusion,
  ): Promise<void> {
    const { incidents } = services;
    for (const finding of findings) {
      // Metric values change with each scrape, so an incident keeps those from its opening.
      const opens = !facts.openIncidents.some((key) => sameIncident(key, finding));
      const metrics = opens &&
        isStall(finding) &&
        facts.metrics.state === 'Read' && { metrics: queueEvidence(facts.metrics.samples) };
      const nudged = isSymptom(finding) && !this.#noted.has(finding.nudged) ? finding.nudged : [];
      const action =
        nudged.length > 0 ? ({ action: 'Nudge', message: `Nudged ${nudged.join(', ')}.` } as const) : undefined;
      await incidents.report(context, finding, {
        summary: finding.summary,
        evidence: { ...finding.evidence, ...metrics },
        action,
      });
      this.#noted.add(nudged);
    }
    for (const { key, outcome, message } of endings) await incidents.close(context.policy, key, outcome, message);
    await saveHistory(services, context.target.key, facts.history, history);
  }

  /** Gives the gate that holds the restart, if one does. */
  async #restart(
    services: Services,
    context: PolicyContext,
    parts: KindParts[],
    { restart }: Conclusion,
  ): Promise<TimedHold<DisruptionGate | RestartGate> | undefined> {
    if (restart.step === 'None') return undefined;
    const confirm = async (stalls: Stall[]): Promise<boolean> => {
      // The rules run once more, on a scrape and on events that are newer than the slow steps before an eviction.
      this.#scraper.dueAt = services.clock.now();
      const { findings } = (await this.#assess(services, context, parts)).assessment;
      const still = findings.filter(isStall).filter((stall) => stalls.some((other) => sameIncident(other, stall)));
      return (
        restart.step === 'Evict' &&
        isBorneOut(
          services.kube,
          context,
          restart.pod,
          still,
          parts.map(({ watch }) => watch),
        )
      );
    };
    const hold =
      restart.step === 'Hold'
        ? restart.hold
        : await this.#restarts.evict(services, context, restart, () => confirm(restart.stalls));
    if (!hold || hold.gate === 'Verifying' || hold.gate === 'Nudged') return hold;
    const action = { action: 'Hold', message: describeHold(hold) } as const;
    for (const stall of restart.stalls) await services.incidents.report(context, stall, { action });
    return hold;
  }
}

function planned(
  action: NextAction['action'],
  hold: Hold<DisruptionGate | RestartGate | NudgeGate | 'NoNudge'> | undefined,
): NextAction | undefined {
  return hold && { action, gate: hold.gate, message: hold.message };
}
