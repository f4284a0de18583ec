import { expect, test } from 'vitest';
import { IncidentSpec, IncidentStatus } from '../../../operator/api/incident-schema.ts';
import { targetOf } from '../../../operator/api/policy.ts';
import { checkPolicy, checkSchema } from '../../../operator/api/validate.ts';
import { storedState } from '../../../operator/duties/tuning/reconcile.ts';
import { pausesOf } from '../../../operator/target/pauses.ts';
import { unmarkPatch } from '../../../operator/model/pause-marker.ts';
import { RESTARTS_SECTION } from '../../../operator/model/ledger-sections.ts';
import { historyHold } from '../../../operator/duties/stall/rules/restart-history.ts';
import { readDocuments } from '../../../operator/platform/input/read.ts';
import { readRecord } from '../../../operator/podspec/record.ts';
import { restore } from '../../../operator/podspec/restore.ts';
import { loadLedger } from '../../../operator/target/ledger.ts';

async function stored(name: string): Promise<any[]> {
  const documents = await readDocuments(`${import.meta.dirname}/../../fixtures/stored/0.1.0/${name}.yaml`);
  return documents.map(({ value }) => value);
}

const [policy, ...incidents] = await stored('api-objects');
const target = targetOf(policy);
const ledgers = await stored('ledgers');
const ledger = await loadLedger({ kube: { list: () => ledgers }, config: { namespace: 'watchpolicy' } } as any);

test('its policy and incidents are valid', () => {
  expect(checkPolicy(policy)).toEqual([]);
  expect(incidents.map(({ spec }) => spec.class)).toEqual(['DeadWatch', 'HotLoop']);
  for (const { spec, status } of incidents) {
    expect([...checkSchema(IncidentSpec, spec), ...checkSchema(IncidentStatus, status)]).toEqual([]);
  }
});

test('a workload that it tuned is restored to the original', async () => {
  const [[before], [tuned]] = await Promise.all([stored('workload-before'), stored('workload-tuned')]);
  expect(tuned.spec.template).not.toEqual(before.spec.template);
  expect(restore(tuned.spec.template, readRecord(tuned.metadata)!.edits)).toEqual(before.spec.template);
  expect(storedState(ledger, target)?.workload).toBe(tuned.metadata.uid);
});

test('a budget that it spent stays spent for its hour', () => {
  const restartedAt = 1_798_915_403_366;
  const hold = historyHold(
    ledger.read(target, RESTARTS_SECTION)!,
    policy.spec,
    { image: '', faults: [] },
    restartedAt + 60_000,
  );
  expect(hold).toMatchObject({ gate: 'Budget', until: restartedAt + 3_600_000 });
});

test('a pause that it set is lifted', async () => {
  const [object] = await stored('paused-object');
  const [pause] = pausesOf({ ledger } as any, target);
  const removed = unmarkPatch(object, pause!).filter(({ op }) => op === 'remove');
  expect(removed.map(({ path }) => path)).toEqual([
    '/metadata/annotations/watchpolicy.dev~1paused-until',
    '/metadata/annotations/crossplane.io~1paused',
  ]);
});
