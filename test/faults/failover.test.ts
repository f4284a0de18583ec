import { beforeAll, expect, test } from 'vitest';
import { deployPuppet } from '../support/controllers.ts';
import {
  auditMark,
  consistently,
  createNamespace,
  eventually,
  patch,
  remove,
  waitForCondition,
} from '../support/index.ts';
import type { Request } from './proxy.ts';
import { releaseOfProcesses, type Release } from './replicas.ts';
import { evictions, Patient } from './world.ts';

let release: Release;
let patient: Patient;

beforeAll(async () => {
  const namespace = await createNamespace('failover');
  const [installed, puppet] = await Promise.all([releaseOfProcesses([namespace], 2), deployPuppet({ namespace })]);
  release = installed;
  await Promise.all(release.replicas.map((replica) => replica.start()));
  // The grace ends at a new pod's first answer, so a long one only spares a slow start.
  patient = await Patient.admit(puppet, { list: '30s', reconcile: '2s' });
});

test.for([
  { signal: 'SIGTERM', limitMs: 5000 },
  { signal: 'SIGKILL', limitMs: 20_000 },
] as const)(
  'after $signal at an eviction the other replica leads within $limitMs ms and does not repeat it',
  async ({ signal, limitMs }) => {
    for (const replica of release.replicas) await eventually(() => replica.probe('/readyz'));
    const leader = await release.leader();
    const mark = auditMark();
    const stopped = Promise.withResolvers<{ at: number; exit: Promise<void> }>();
    const heal = leader.proxy.intercept({
      after({ path, query }) {
        if (path.endsWith('/eviction') && !query.has('dryRun'))
          stopped.resolve({ at: performance.now(), exit: leader.stop(signal) });
      },
    });
    await patient.deafen();
    const { at, exit } = await stopped.promise;
    await eventually(async () => (await release.leader()) !== leader, { intervalMs: 50 });
    const tookMs = Math.round(performance.now() - at);
    console.log(`failover after ${signal}: ${tookMs} ms`);
    expect(tookMs).toBeLessThan(limitMs);

    await exit;
    heal();
    await leader.start();
    await patient.cured(60_000);
    expect(await evictions(mark, patient.puppet.namespace)).toHaveLength(1);
    const { status } = await patient.watched.incident('DeadWatch', 'Recovered');
    expect(status.actions.filter(({ action }: any) => action === 'Restart')).toHaveLength(1);
  },
);

test('a change made after a start that we saw only later has not outlasted that start', async () => {
  const { puppet } = patient;
  const isOfPods = ({ path }: Request) => path.endsWith('/pods');
  const heals = release.replicas.map(({ proxy }) => proxy.refuse({ code: 503 }, isOfPods));
  for (const { proxy } of release.replicas) proxy.cutWatches('end', isOfPods);
  await remove((await puppet.pods())[0]);
  await puppet.change('a', 'for the new pod');
  await patient.deafen();
  for (const heal of heals) heal();
  await patient.cured(45_000);
});

test('a standby is not ready until its caches are full', async () => {
  const leader = await release.leader();
  const standby = release.replicas.find((replica) => replica !== leader)!;
  await standby.stop('SIGTERM');
  const [asked, answered] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const heal = standby.proxy.intercept({
    before({ path }) {
      if (!path.endsWith('/widgets')) return undefined;
      asked.resolve();
      return answered.promise;
    },
  });
  await standby.start();
  await asked.promise;
  await consistently(async () => expect(await standby.probe('/readyz')).toBe(false), 2000);
  heal();
  answered.resolve();
  await eventually(() => standby.probe('/readyz'), { timeoutMs: 30_000 });
});

test('a standby that takes over lists nothing, and restarts no deadline', async () => {
  const LIMIT_MS = 12_000;
  const { watched } = patient;
  const timeouts = { list: '1s', reconcile: `${LIMIT_MS / 1000}s` };
  await watched.setPolicy({ mode: 'Observe', rule: { timeouts, progress: { signal: 'ObservedGeneration' } } });
  await watched.responsive();
  for (const replica of release.replicas) await eventually(() => replica.probe('/readyz'));
  const leader = await release.leader();
  const standby = release.replicas.find((replica) => replica !== leader)!;
  await watched.endGrace();

  await patient.deafen();
  const changedAt = performance.now();
  const requests: Request[] = [];
  standby.proxy.intercept({ after: (request) => void requests.push(request) });
  const isWrite = ({ method, path }: Request) => method !== 'GET' && !path.endsWith('reviews');
  await consistently(() => expect(requests.splice(0).filter(isWrite)).toEqual([]), LIMIT_MS * 0.7);
  await leader.stop('SIGTERM');
  await waitForCondition(watched.policy, 'Responsive', { status: 'False' });
  // A deadline that began anew would end after 1.7 times the limit.
  expect(performance.now() - changedAt).toBeLessThan(LIMIT_MS * 1.6);
  const isList = ({ path, query, watch }: Request) =>
    /\/(widgets|pods|deployments|poddisruptionbudgets)$/.test(path) && (!watch || query.has('sendInitialEvents'));
  expect(requests.filter(isList)).toEqual([]);
});

test('the incidents of a policy that was deleted while nobody led are closed', async () => {
  const { watched } = patient;
  const open = async () => (await watched.incidents()).filter(({ status }) => status.outcome === 'Open');
  await eventually(async () => (await open()).length > 0);
  await Promise.all(release.replicas.map((replica) => replica.stop('SIGTERM')));
  await patch(watched.policy, { metadata: { finalizers: null } });
  await remove(watched.policy);
  await release.replicas[0]!.start();
  await eventually(async () => expect(await open()).toEqual([]));
  expect((await watched.incidents()).at(-1).status).toMatchObject({
    outcome: 'Abandoned',
    runbook: expect.stringMatching(/^docs\/runbooks\/[a-z]+(-[a-z]+)*\.md$/),
  });
});
