import { connect } from '../../platform/kube/client.ts';
import { loadProfiles } from '../../platform/profiles/load.ts';
import { systemClock as clock } from '../../platform/runtime/clock.ts';
import { exitCode, visitClusters } from '../contexts.ts';
import type { ClusterFlags, OutputFlags, ProfileFlags } from '../flags.ts';
import { printResult, warn } from '../output.ts';
import { ClusterReader } from '../survey/reader.ts';
import { acknowledge, readAcknowledgements } from './acknowledged.ts';
import { crdManifests, findOutdatedCrds } from './checks/helm-crds.ts';
import { examineCluster, type ExamineOptions } from './examine.ts';
import { counts, ranked, type Problem } from './problem.ts';
import { describeProblem, describeSummary, type Report } from './report.ts';
import { printAboveBar } from './sample/progress-bar.ts';

export interface DoctorFlags extends ClusterFlags, OutputFlags, ProfileFlags, ExamineOptions {
  printCrds?: boolean;
  acknowledged?: string;
}

async function printCrds(reader: ClusterReader, namespace: string | undefined): Promise<void> {
  await reader.check(namespace);
  const outdated = await findOutdatedCrds(reader, namespace);
  reader.warnOfGaps();
  if (outdated.length === 0) warn("no CRD in sight is older than its Helm release's");
  process.stdout.write(crdManifests(outdated));
}

export async function runDoctor(flags: DoctorFlags): Promise<void> {
  const namespace = flags.allNamespaces ? undefined : flags.namespace;
  if (flags.printCrds) return printCrds(new ClusterReader(await connect(flags), namespace), namespace);
  const accepted = flags.acknowledged === undefined ? [] : await readAcknowledgements(flags.acknowledged);
  const profiles = loadProfiles(flags.profilesDir);
  profiles.problems.forEach(warn);

  const problems: Problem[] = [];
  const { results, unreached } = await visitClusters(flags, async (kube, context) => {
    const place = context === undefined ? {} : { context };
    const report = (found: Problem): void => {
      const problem = acknowledge({ ...place, ...found }, accepted, clock.wall());
      problems.push(problem);
      if (!flags.output) printAboveBar(describeProblem(problem));
    };
    const reader = new ClusterReader(kube, namespace);
    await reader.check(namespace);
    const controllers = await examineCluster(
      { reader, profiles, namespace, report, quiet: context !== undefined },
      flags,
    );
    return {
      controllers: controllers.map((controller) => ({ ...place, ...controller })),
      notSeen: [...reader.gaps].sort().map((gap) => (context === undefined ? gap : `${context}: ${gap}`)),
    };
  });
  const report: Report = {
    problems: ranked(problems),
    controllers: results.flatMap(({ controllers }) => controllers),
    notSeen: results.flatMap(({ notSeen }) => notSeen),
    ...(flags.allContexts && { unreached }),
  };
  printResult(flags, report, () => describeSummary(report));
  // Having been shown nothing is no clean bill of health.
  const blind = results.some(({ controllers, notSeen }) => controllers.length === 0 && notSeen.length > 0);
  process.exitCode = exitCode(problems.some(counts), blind || unreached.length > 0);
}
