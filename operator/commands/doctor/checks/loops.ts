import { objectKey, sameKind } from '../../../api/objects.ts';
import { CRDS, type Resource } from '../../../api/resources.ts';
import { adviseOn, describeLoop, roundRate } from '../../../duties/churn/rules/describe.ts';
import {
  describeStaleCrd,
  findStaleCrd,
  unknownFieldsIn,
  type Crd,
  type StaleCrd,
} from '../../../duties/churn/rules/stale-crd.ts';
import { resourceName } from '../../../model/grants.ts';
import { subjectObject } from '../../../model/loop-subject.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import { someOf } from '../../text.ts';
import type { CheckResult } from '../problem.ts';
import type { Sample } from '../sample/take.ts';
import { isFault, RUNAWAY_PER_SECOND, type Loop } from '../sample/writes.ts';
import type { Subject } from '../subjects.ts';
import { printCrdsCommand, type OutdatedCrd } from './helm-crds.ts';

/** `log` is only for classifying. */
type Sampled = Pick<Subject, 'controller' | 'claims'> & { sample: Sample; log: string };

async function staleCrdOf(
  reader: ClusterReader,
  { controller, log }: Sampled,
  resource: Resource,
): Promise<StaleCrd | undefined> {
  const name = resourceName(resource);
  const crd = await reader.attempt(`the CRD ${name}`, () => reader.kube.get<Crd>(CRDS, { name }));
  return crd && findStaleCrd(crd, resource, { ...controller, warnedFields: unknownFieldsIn(log) });
}

function fromHelm(outdated: OutdatedCrd[], resource: Resource): StaleCrd | undefined {
  const found = outdated.find(({ name }) => name === resourceName(resource));
  const prunedFields = found?.missing?.filter((path) => path.startsWith('status.')) ?? [];
  if (!found || prunedFields.length === 0) return undefined;
  return { crd: found.name, prunedFields: prunedFields.slice(0, 5), apply: printCrdsCommand(found.release) };
}

function describe(loop: Loop, fault: boolean, stale: StaleCrd | undefined): CheckResult {
  const { kind, keys, perSecond, explanation } = loop;
  const rate = `${kind} is written ${roundRate(perSecond)} times a second for one object.`;
  const summary = `${rate} ${describeLoop(explanation)}`;
  const objects = keys.map((key) => subjectObject(kind, key));
  const evidence = [`${objects[0]?.kind} ${someOf(objects.map(objectKey))}`];
  if (!fault) return { severity: 'note', class: 'Busy', summary, evidence, fix: 'Nothing, if this rate is intended.' };
  return {
    severity: perSecond >= RUNAWAY_PER_SECOND ? 'critical' : 'warning',
    class: 'HotLoop',
    summary,
    evidence,
    fix: `A restart would not help. ${stale ? describeStaleCrd(stale) : adviseOn(explanation)}`,
  };
}

/** On the children of the controller's objects, and in the Events about them. */
function relatedLoops(reader: ClusterReader, { claims, sample }: Sampled): CheckResult[] {
  const samples = sample.kinds.filter(({ claim }) => claims.includes(claim)).map(({ writes }) => writes);
  const unseen = new Set(samples.flatMap(({ unseen }) => [...unseen]));
  if (unseen.size > 0) reader.gaps.add(`loops on ${[...unseen].join(', ')}: they could not be watched`);
  const found = samples.flatMap((each) => each.relatedLoops(sample.endedAt));
  // What has no owner is seen once for each of the controller's kinds.
  const distinct = new Map(found.map((loop) => [`${loop.kind} ${loop.keys[0]}`, loop]));
  return [...distinct.values()].flatMap((loop) =>
    isFault(loop, sample.durationMs) ? describe(loop, true, undefined) : [],
  );
}

/** Hot loops, and CRDs that the profile says will cause one. */
export async function loops(reader: ClusterReader, sampled: Sampled, outdated: OutdatedCrd[]): Promise<CheckResult[]> {
  const { claims, sample, controller } = sampled;
  const results: CheckResult[] = [];
  for (const claim of claims) {
    const { resource } = claim;
    const seen = sample.kinds.find((kind) => kind.claim === claim)?.writes.loops(sample.endedAt) ?? [];
    const faults = seen.filter((loop) => isFault(loop, sample.durationMs));
    const suspect = faults.length > 0 || controller.profile.crdNeeds?.some((need) => sameKind(need, resource));
    const stale = suspect ? await staleCrdOf(reader, sampled, resource) : undefined;
    const cause = stale ?? fromHelm(outdated, resource);
    results.push(...seen.map((loop) => describe(loop, faults.includes(loop), cause)));
    if (stale && faults.length === 0) {
      const summary = `The CRD ${stale.crd} is too old for version ${controller.version}.`;
      results.push({ severity: 'warning', class: 'StaleCrd', summary, evidence: [], fix: describeStaleCrd(stale) });
    }
  }
  return [...results, ...relatedLoops(reader, sampled)];
}
