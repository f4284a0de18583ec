// Examines each controller at its own pace, and reports a problem as soon as it is certain.
import pLimit, { type LimitFunction } from 'p-limit';
import type { Container } from '../../api/objects.ts';
import type { Assessment } from '../../duties/stall/rules/assess.ts';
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
import { backdated, TargetSample } from './sample/target.ts';
import { CONTROLLERS_AT_ONCE, findSubjects, type Subject } from './subjects.ts';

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

async function examine(
  shared: Shared,
  subject: Subject,
  kinds: KindSample[],
  sampled: TargetSample,
): Promise<Examined> {
  const { reader, turn, survey, sample: sampleMs, timeLists = false } = shared;
  const { controller, spec, claims, policy } = subject;
  const [namespace, workload] = [controller.key.namespace, workloadName(controller)];

  function report(results: CheckResult[]): void {
    for (const result of results) shared.report({ namespace, subject: workload, ...result });
  }

  function causeOf(target: Target, trouble: Trouble | undefined): Promise<CauseAnswer> {
    return findCause(reader, { subject, target, kinds, trouble, served: survey.served, timeLists });
  }

  async function momentOf(target: Target, seen: KindSample[]): Promise<Moment> {
    const metrics = await scrape(reader, subject, target);
    return { target, metrics, kinds: seen.map((kind) => kind.observe()), now: clock.now(), wall: clock.wall() };
  }

  /** Reports the stalls and their cause, and gives the log. Undefined if the target can no longer be read. */
  async function judge(sample: Sample, first: Assessment): Promise<string | undefined> {
    const now = await sampled.read();
    if (!now) return undefined;
    const target = { ...now, lease: backdated(now.lease, sampleMs) };
    // A kind that cannot be listed at all is a finding, but one whose watch broke and came back proves nothing.
    const seen = kinds.filter((kind) => sample.kinds.includes(kind) || !kind.cache.state().live);
    const moment = await momentOf(target, seen);
    const assessment = assessSample(subject, moment, first);
    const { cause, log } = await causeOf(target, assessment.trouble);
    const results = describeStalls(subject, moment, assessment, cause);
    const hasStopped = results.some(({ severity }) => severity === 'critical');
    report([...results, ...(hasStopped ? [] : lostWakeups(subject, sample, processStartedAt(target)))]);
    return log;
  }

  const target = await turn(() => sampled.read());
  report(knownIssues(controller, spec, containersOf(subject, target)));
  // A crash loop needs no sample, and accounts for whatever one would show. Only its writes are then counted.
  const crash = target && isCrashing(subject, target) ? await turn(() => causeOf(target, undefined)) : undefined;
  if (crash?.cause) report([crash.cause.result]);

  await untilListed(kinds, () => sampled.isListing(target));
  const ends = sleep(kinds.length > 0 || sampled.hasLeases ? sampleMs : 0);
  const start =
    target && !crash?.cause ? await turn(async () => momentOf(await sampled.withLease(target), kinds)) : undefined;
  const first = start && assessSample(subject, start, undefined);
  await ends;
  const sample = endSample(reader, kinds, sampleMs);
  const log = first && (await turn(() => judge(sample, first)));
  const outdated = await shared.outdated;
  report(await turn(() => loops(reader, { controller, claims, sample, log: crash?.log ?? log ?? '' }, outdated)));
  return {
    namespace,
    workload,
    profile: controller.profile.name,
    version: controller.version,
    policy: policy?.metadata.name,
    judged: crash?.cause !== undefined || (log !== undefined && kindsWereSeen(subject, sample)),
    kinds: sample.kinds.map(({ claim, objects, signals }) => ({
      name: resourceName(claim.resource),
      objects,
      signals,
    })),
  };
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
      examine(shared, subject, kinds[index] ?? [], new TargetSample(reader, watches, subject)),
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
