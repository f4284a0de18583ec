// The two writes that change a workload: the template together with its record, then the fields' managers.
import type { PodTemplate, Workload } from '../../api/objects.ts';
import type { TargetKey } from '../../api/policy.ts';
import { WORKLOADS } from '../../api/resources.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { retrying } from '../../platform/kube/errors.ts';
import { readRecord, RECORD_ANNOTATION, type TuningRecord } from '../../podspec/record.ts';
import { handedBack, fieldOwners } from './rules/field-owners.ts';

/** A rollout's status updates collide with our writes a few times at most. */
const ATTEMPTS = 8;

export function readWorkload(kube: Kube, key: TargetKey): Promise<Workload | undefined> {
  return kube.get<Workload>(WORKLOADS[key.kind], key);
}

/** False if the spec has changed since `seen`, and nothing was written. */
export async function writeTemplate(
  kube: Kube,
  key: TargetKey,
  seen: Workload,
  { template, record }: { template: PodTemplate; record: TuningRecord },
): Promise<boolean> {
  return await patchLive(kube, key, ({ metadata }) => {
    if (metadata.uid !== seen.metadata.uid || metadata.generation !== seen.metadata.generation) return undefined;
    const touched = [...(readRecord(metadata)?.edits ?? []), ...record.edits];
    const stored = JSON.stringify({
      ...record,
      marked: true,
      owners: fieldOwners(metadata.managedFields ?? [], touched),
    });
    return [
      { op: 'add', path: '/metadata/annotations', value: { ...metadata.annotations, [RECORD_ANNOTATION]: stored } },
      { op: 'replace', path: '/spec/template', value: template },
    ];
  });
}

/** Completes `writeTemplate`, also one that a crash cut short. A record without edits has then done its job. */
export async function finishWrite(kube: Kube, key: TargetKey): Promise<void> {
  await patchLive(kube, key, finishingSteps);
}

export function finishingSteps({ metadata }: Workload): object[] | undefined {
  const record = readRecord(metadata);
  if (!record) return undefined;
  const steps: object[] = [];
  const entries = handedBack(metadata.managedFields ?? [], record);
  if (entries) steps.push({ op: 'replace', path: '/metadata/managedFields', value: entries });
  if (record.edits.length === 0) {
    const { [RECORD_ANNOTATION]: _spent, ...annotations } = metadata.annotations ?? {};
    steps.push({ op: 'replace', path: '/metadata/annotations', value: annotations });
  }
  return steps.length > 0 ? steps : undefined;
}

function patchLive(kube: Kube, key: TargetKey, stepsFor: (live: Workload) => object[] | undefined): Promise<boolean> {
  return retrying([409], ATTEMPTS, async () => {
    const live = await readWorkload(kube, key);
    const steps = live && stepsFor(live);
    if (!steps) return false;
    const precondition = { op: 'replace', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion };
    await kube.patch(WORKLOADS[key.kind], key, [precondition, ...steps], { type: 'json' });
    return true;
  });
}
