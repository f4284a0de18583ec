import { beforeAll, expect, test } from 'vitest';
import { deployPuppet } from '../support/controllers.ts';
import { auditMark, createNamespace, eventually } from '../support/index.ts';
import { releaseOfProcesses, type Release } from './replicas.ts';
import { evictions, Patient } from './world.ts';

let release: Release;
let patient: Patient;

beforeAll(async () => {
  const namespace = await createNamespace('failover');
  const [installed, puppet] = await Promise.all([releaseOfProcesses([namespace], 2), deployPuppet({ namespace })]);
  release = installed;
  await Promise.all(release.replicas.map((replica) => replica.start()));
  patient = await Patient.admit(puppet, { list: '1s', reconcile: '2s' });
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
