import { formatDuration } from '../../api/duration.ts';
import { objectKey } from '../../api/objects.ts';
import { compareText } from '../../api/order.ts';
import { MAX_KINDS } from '../../api/policy-schema.ts';
import { connect } from '../../platform/kube/client.ts';
import { loadProfiles } from '../../platform/profiles/load.ts';
import { workloadName } from '../../target/discovery/controllers.ts';
import { measuredOf } from '../doctor/sample/measured.ts';
import { takeSample, type SampleOptions } from '../doctor/sample/take.ts';
import type { ClusterFlags, OutputFlags, ProfileFlags } from '../flags.ts';
import { printResult, warn } from '../output.ts';
import { ClusterReader, quietWatches } from '../survey/reader.ts';
import { readClusterFacts, survey, type Survey } from '../survey/survey.ts';
import { plain } from '../text.ts';
import { commentedYaml, commentLines } from './commented.ts';
import { draftPolicy, type Draft } from './draft.ts';
import { describeMissingGrants } from './grants.ts';
import { watchPauseMarks } from './pause-marks.ts';
import { surveyOne, type Choice } from './target.ts';

export interface SuggestFlags extends ClusterFlags, OutputFlags, ProfileFlags, SampleOptions, Choice {}

async function draftAll(reader: ClusterReader, found: Survey, flags: SuggestFlags): Promise<Draft[]> {
  const byController = Map.groupBy(found.claims, ({ controller }) => controller);
  const claims = [...byController.values()].flatMap((all) =>
    all.toSorted((a, b) => Number(a.empty) - Number(b.empty)).slice(0, MAX_KINDS),
  );
  const watches = quietWatches(reader.kube);
  // In the same turn as the sample's caches, so that one list serves both.
  const marks = claims.map((claim) => watchPauseMarks(watches, claim));
  const sample = await takeSample(reader, watches, { ...found, claims }, flags);
  watches.close();
  const seen = claims.map((claim, index) => ({
    claim,
    measured: measuredOf(sample, claim),
    heartbeat: sample.kinds.find((kind) => kind.claim === claim)?.writes.heartbeats.find(sample.endedAt),
    pauseMarks: marks[index]?.() ?? [],
  }));
  const names = new Set<string>();
  const drafts = [...Map.groupBy(seen, ({ claim }) => claim.controller)].map(([controller, kinds]) => {
    const draft = draftPolicy(controller, kinds, flags.sample);
    const { metadata } = draft.policy;
    // A Deployment and a StatefulSet may share a name.
    if (names.has(objectKey(metadata))) metadata.name += `-${controller.key.kind.toLowerCase()}`;
    names.add(objectKey(metadata));
    const leftOut = (byController.get(controller)?.length ?? 0) - kinds.length;
    if (leftOut > 0) draft.notes.push(`A policy holds ${MAX_KINDS} kinds, so ${leftOut} were left out.`);
    return draft;
  });
  return drafts.sort((a, b) => compareText(objectKey(a.policy.metadata), objectKey(b.policy.metadata)));
}

function withoutKinds({ controllers, claims }: Survey): string[] {
  const placed = new Set(claims.flatMap(({ controller, rivals }) => [controller, ...rivals]));
  return controllers
    .filter((each) => !placed.has(each))
    .map(
      (each) =>
        `No policy for ${workloadName(each)} in ${each.key.namespace}: no custom kind seems to be its own. If it is a controller, name it, and its kinds with --kind.`,
    );
}

export async function runSuggest(argument: string | undefined, flags: SuggestFlags): Promise<void> {
  const reader = new ClusterReader(await connect(flags), flags.namespace);
  const namespace = flags.allNamespaces ? undefined : reader.home;
  await reader.check(namespace);
  const profiles = loadProfiles(flags.profilesDir);
  profiles.problems.forEach(warn);
  const cluster = await readClusterFacts(reader, profiles);
  const found = argument ? await surveyOne(reader, cluster, argument, flags) : await survey(reader, cluster, namespace);
  if (found.claims.length === 0) {
    reader.warnOfGaps();
    if (argument) throw new Error(`no custom kind seems to be handled by ${argument}; name its kinds with --kind`);
    throw new Error(
      `found no controller of a custom kind${namespace ? ` in namespace ${namespace}; try -n or -A` : ''}`,
    );
  }

  const drafts = await draftAll(reader, found, flags);
  const grants = await describeMissingGrants(reader, profiles, drafts);
  const lacking = [...grants, ...[...reader.gaps].map((gap) => `Could not see ${gap}.`)];
  const general = [...lacking, ...withoutKinds(found)];
  // In a pipe or a file nobody reads the comments.
  if (lacking.length > 0 && (!process.stdout.isTTY || flags.output)) warn(lacking.map(plain).join('\n'));
  const policies = drafts.map(({ policy }) => policy);
  printResult(flags, argument ? policies[0] : { apiVersion: 'v1', kind: 'List', items: policies }, () =>
    [
      ...commentLines([`Suggested from a sample of ${formatDuration(flags.sample)}.`, ...general]),
      drafts.map(commentedYaml).join('\n---\n'),
    ].join('\n'),
  );
}
