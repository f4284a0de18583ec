// SIGKILL between any two steps: the operator dies after each write that it has not made before, and must still get through.
import { expect, test } from 'vitest';
import type { Request } from '../faults/proxy.ts';
import { releaseOfProcesses, type Release } from '../faults/replicas.ts';
import { evictions, Patient, Spinner, Tuned } from '../faults/world.ts';
import { deployPuppet } from '../support/controllers.ts';
import { apply, auditMark, createNamespace, eventually, incidents, list, ref, remove } from '../support/index.ts';

const PATIENCE_MS = 240_000;
const NO_STEP = /\/(leases|events)\b|accessreviews$|\/watchpolicies\/[^/]+\/status$/;

/** A step is a write and its rank among those of one process to that object. Gives the steps after which it was killed. */
function killAfterEachNewStep({ replicas: [replica], lease }: Release): Set<string> {
  const steps = new Set<string>();
  let ranks = new Map<string, number>();
  let dying = false;
  replica!.proxy.intercept({
    async after({ method, path, query }: Request, code) {
      if (dying || method === 'GET' || code >= 400 || NO_STEP.test(path) || query.has('dryRun')) return;
      const write = `${method} ${path}`;
      ranks.set(write, (ranks.get(write) ?? 0) + 1);
      const step = `${write} #${ranks.get(write)}`;
      if (steps.has(step)) return;
      steps.add(step);
      dying = true;
      await replica!.stop('SIGKILL');
      // Its holder is known to be dead, so there is no need to wait it out.
      await remove(lease);
      ranks = new Map();
      dying = false;
      await replica!.start();
    },
  });
  return steps;
}

test.concurrent('a restart happens once, and is counted once', { timeout: 300_000 }, async () => {
  const namespace = await createNamespace('crash');
  const [release, puppet] = await Promise.all([releaseOfProcesses([namespace], 1), deployPuppet({ namespace })]);
  await release.replicas[0]!.start();
  const patient = await Patient.admit(puppet, { list: '1s', reconcile: '1s' }, { maxRestarts: 1 });
  const mark = auditMark();
  const steps = killAfterEachNewStep(release);
  await patient.deafen();
  await patient.cured(PATIENCE_MS);

  expect(await evictions(mark, namespace)).toHaveLength(1);
  expect([...steps].filter((step) => /eviction|configmaps|watchincidents/.test(step)).length).toBeGreaterThanOrEqual(6);
  const ledgers = await list(ref('ConfigMap', release.lease.metadata?.namespace), {
    labelSelector: 'watchpolicy.dev/ledger',
  });
  expect(JSON.parse(ledgers[0].data.restarts).restarts).toMatchObject([{ outcome: 'Helped' }]);
  expect((await incidents(namespace)).map(({ status }) => status.outcome)).toEqual(['Recovered']);
});

test.concurrent('the original value comes back, and no pause stays', { timeout: 300_000 }, async () => {
  const namespace = await createNamespace('crash');
  const [release, tuned, spinner] = await Promise.all([
    releaseOfProcesses([namespace], 1),
    Tuned.deploy(namespace),
    Spinner.deploy(namespace),
  ]);
  const steps = killAfterEachNewStep(release);
  await release.replicas[0]!.start();
  await Promise.all([apply(tuned.policy), apply(spinner.policy)]);
  await Promise.all([
    tuned.holds('tuned', PATIENCE_MS),
    eventually(() => spinner.isPaused(), { timeoutMs: PATIENCE_MS }),
  ]);
  await remove(tuned.policy);
  await Promise.all([tuned.holds('original', PATIENCE_MS), spinner.release(PATIENCE_MS)]);
  expect([...steps].filter((step) => /deployments|brokers/.test(step)).length).toBeGreaterThanOrEqual(2);
});
