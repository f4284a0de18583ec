// Examines each controller at its own pace, and reports a problem as soon as it is certain.
import pLimit, { type LimitFunction } from 'p-limit';
import type { Container } from '../../api/objects.ts';
import type { Trouble } from '../../duties/stall/rules/causes.ts';
import { processStartedAt } from '../../duties/stall/rules/uptime.ts';
import { resourceName } from '../../model/grants.ts';
import { isSomewhere } from '../../model/rbac.ts';
import type { Target } from '../../model/target.ts';
import { systemClock as clock } from '../../platform/runtime/clock.ts';
import { sleep } from '../../platform/runtime/sleep.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { workloadName } from '../../target/discovery/controllers.ts';
import { quietWatches, type ClusterReader } from '../survey/reader.ts';
import type { Survey } from '../survey/survey.ts';
import { findCause, isCrashing, type CauseAnswer } from './checks/causes.ts';
import { findOutdatedCrds, outdatedCrdProblems, type OutdatedCrd } from './checks/helm-crds.ts';
import { knownIssues } from './checks/known-issues.ts';
import { loops } from './checks/loops.ts';
import { lostWakeups } from './checks/lost-wakeups.ts';
import { scrape } from './checks/queues.ts';
import { assessSample, describeStalls, type Moment } from './checks/stalls.ts';
import type { CheckResult, Problem } from './problem.ts';
import type { Examined } from './report.ts';
import type { KindSample } from './sample/kind.ts';
import { withProgress } from './sample/progress-bar.ts';
import { endSample, openKinds, untilListed, watchingLabel, type Sample, type SampleOptions } from './sample/take.ts';
import { TargetSample } from './sample/target.ts';
import { findSubjects, type Subject } from './subjects.ts';

const CONTROLLERS_AT_ONCE = 16;

export interface ExamineOptions extends SampleOptions {
  timeLists?: boolean;
}

export interface ClusterVisit {
  reader: ClusterReader;
  profiles: Profiles;
  namespace: string | undefined;
  report(problem: Problem): void;
  /** Shows no progress of its own. */
  quiet: boolean;
}

/** What the examinations of one cluster share. */
interface Shared extends ClusterVisit, ExamineOptions {
  survey: Survey;
  outdated: Promise<OutdatedCrd[]>;
  /** Bounds the requests that are under way. */
  turn: LimitFunction;
}

function containersOf({ controller }: Subject, target: Target | undefined): Container[] {
  const running = target?.pods.flatMap(({ pod }) =>
    pod.spec.containers.filter(({ name }) => name === controller.container.name),
  );
  return running?.length ? running : [controller.container];
}

class Examination {
  readonly #shared: Shared;
  readonly #subject: Subject;
  readonly #kinds: KindSample[];
  readonly #target: TargetSample;

  constructor(shared: Shared, subject: Subject, kinds: KindSample[], target: TargetSample) {
    this.#shared = shared;
    this.#subject = subject;
    this.#kinds = kinds;
    this.#target = target;
  }

  async run(): Promise<Examined> {
    const { reader, turn, outdated } = this.#shared;
    const subject = this.#subject;
    const { controller, spec, claims, policy } = subject;
    const target = await turn(() => this.#target.read());
    this.#report(knownIssues(controller, spec, containersOf(subject, target)));
    // A crash loop needs no sample, and accounts for whatever one would show.
    const crash =
      target && isCrashing(subject, target) ? await turn(() => this.#findCause(target, undefined)) : undefined;
    this.#report(crash?.cause ? [crash.cause.result] : []);

    await untilListed(this.#kinds, () => this.#target.isListing(target));
    const { sample, log, judged } = await this.#watch(crash?.cause ? undefined : target);
    const stale = await outdated;
    this.#report(await turn(() => loops(reader, { controller, claims, sample, log: crash?.log ?? log }, stale)));
    return {
      namespace: controller.key.namespace,
      workload: workloadName(controller),
      profile: controller.profile.name,
      version: controller.version,
      policy: policy?.metadata.name,
      judged: judged || crash?.cause !== undefined,
      kinds: sample.kinds.map(({ claim, objects, signals }) => ({
        name: resourceName(claim.resource),
        objects,
        signals,
      })),
    };
  }

  /** Without a target it only counts writes. */
  async #watch(before: Target | undefined): Promise<{ sample: Sample; log: string; judged: boolean }> {
    const { reader, turn, sample: sampleMs } = this.#shared;
    const subject = this.#subject;
    const ends = sleep(this.#kinds.length > 0 || this.#target.hasLeases ? sampleMs : 0);
    const start = before && (await turn(async () => this.#moment(await this.#target.withLease(before), this.#kinds)));
    const first = start && assessSample(subject, start, undefined);
    await ends;
    const sample = endSample(reader, this.#kinds, sampleMs);
    const log = await turn(async () => {
      const now = before && (await this.#target.read());
      if (!now) return undefined;
      const target = { ...now, lease: await this.#target.dated(now.lease, sampleMs) };
      // A kind that cannot be listed at all is a finding, but one whose watch broke and came back proves nothing.
      const kinds = this.#kinds.filter((kind) => sample.kinds.includes(kind) || !kind.cache.state().live);
      const moment = await this.#moment(target, kinds);
      const assessment = assessSample(subject, moment, first);
      const { cause, log } = await this.#findCause(target, assessment.trouble);
      const results = describeStalls(subject, moment, assessment, cause);
      const hasStopped = results.some(({ severity }) => severity === 'critical');
      this.#report([...results, ...(hasStopped ? [] : lostWakeups(subject, sample, processStartedAt(target)))]);
      return log;
    });
    return { sample, log: log ?? '', judged: log !== undefined && kindsWereSeen(subject, sample) };
  }

  async #moment(target: Target, kinds: KindSample[]): Promise<Moment> {
    const metrics = await scrape(this.#shared.reader, this.#subject, target);
    return { target, metrics, kinds: kinds.map((kind) => kind.observe()), now: clock.now(), wall: clock.wall() };
  }

  #findCause(target: Target, trouble: Trouble | undefined): Promise<CauseAnswer> {
    const { reader, survey, timeLists = false } = this.#shared;
    return findCause(reader, {
      subject: this.#subject,
      target,
      kinds: this.#kinds,
      trouble,
      served: survey.served,
      timeLists,
    });
  }

  #report(results: CheckResult[]): void {
    const { controller } = this.#subject;
    for (const result of results) {
      this.#shared.report({ namespace: controller.key.namespace, subject: workloadName(controller), ...result });
    }
  }
}

function kindsWereSeen({ claims }: Subject, { kinds }: Sample): boolean {
  return claims.every(
    (claim) => (claim.empty && isSomewhere(claim.visible)) || kinds.some((kind) => kind.claim === claim),
  );
}

export async function examineCluster(visit: ClusterVisit, options: ExamineOptions): Promise<Examined[]> {
  const { reader, profiles, namespace } = visit;
  const { survey, subjects } = await findSubjects(reader, profiles, namespace, options.patience);
  const outdated = findOutdatedCrds(reader, namespace);
  const shared = { ...options, ...visit, survey, outdated, turn: pLimit(CONTROLLERS_AT_ONCE) };
  const watches = quietWatches(reader.kube);
  try {
    const kinds = subjects.map((subject) => openKinds(watches, subject, survey));
    const runs = subjects.map((subject, index) =>
      new Examination(shared, subject, kinds[index] ?? [], new TargetSample(reader, watches, subject)).run(),
    );
    const all = Promise.all([
      Promise.all(runs),
      outdated.then((crds) => outdatedCrdProblems(crds).forEach(visit.report)),
    ]);
    const label = watchingLabel(kinds.flat().length, subjects.length);
    const [examined] = await (visit.quiet || subjects.length === 0 ? all : withProgress(label, options.sample, all));
    return examined.sort((a, b) => a.namespace.localeCompare(b.namespace) || a.workload.localeCompare(b.workload));
  } finally {
    watches.close();
  }
}
