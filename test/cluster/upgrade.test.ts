// An upgrade from the chart and the image of an earlier commit, in the middle of everything that it stores.
import path from 'node:path';
import { expect, test } from 'vitest';
import { deployLooper, PAUSE_ANNOTATION } from '../controllers/looper/index.ts';
import { deafen, timeouts, Watched } from '../support/controllers-stalls.ts';
import { deployPuppet, rbacFor } from '../support/controllers.ts';
import {
  apply,
  createNamespace,
  eventually,
  find,
  get,
  imageFromTree,
  installOperator,
  patch,
  remove,
  rolledOut,
  toolsDir,
  waitForCondition,
} from '../support/index.ts';
import { argsOf, ORIGINAL, TUNED } from './tuning-targets.ts';

/** `make lab-ready` checks it out and installs its packages, since the lab has no network. */
const EARLIER = path.join(toolsDir, 'earlier');

/** Tuned, restarted once, and deaf again with no budget left. */
async function stalledWithSpentBudget(namespace: string): Promise<Watched> {
  const puppet = await deployPuppet({ namespace, container: { args: ORIGINAL } });
  const watched = await new Watched(puppet).setPolicy({
    rule: { timeouts, progress: { signal: 'ObservedGeneration' } },
    tuning: { flags: { '--sync-period': '1m' } },
    restart: { maxRestarts: 1 },
  });
  await waitForCondition(watched.policy, 'Tuned', { reason: 'Applied' });
  await rolledOut(puppet.deployment);
  await Promise.all(['a', 'b'].map((name) => puppet.change(name, 'first')));
  await watched.responsive();
  await deafen(puppet);
  await watched.incident('DeadWatch', 'Recovered');
  await rolledOut(puppet.deployment);
  await watched.endGrace();
  await deafen(puppet, 'unheard again');
  await watched.heldBy('Budget');
  return watched;
}

async function pausedLoop(namespace: string) {
  const looper = await deployLooper({ namespace });
  const budget = { writes: 30, per: '1m', burst: 4, action: 'Pause', pauseFor: '1h' };
  const policy = await apply(looper.budgetPolicy(budget, {}, { pause: { annotation: PAUSE_ANNOTATION } }));
  await waitForCondition(policy, 'WithinBudget', { reason: 'WithinBudget' });
  const broker = await looper.broker('a', { fault: 'Message', delayMs: 200 });
  await waitForCondition(policy, 'WithinBudget', { status: 'False', reason: 'Paused' });
  return { policy, broker, annotations: async () => (await get(broker)).metadata.annotations ?? {} };
}

test(
  'an upgrade rolls nothing and loses nothing, and deleting the policies then undoes all',
  { timeout: 300_000 },
  async () => {
    const namespaces = await Promise.all(['stall', 'loop'].map((name) => createNamespace(`upgrade-${name}`)));
    const operator = await installOperator({
      namespaces,
      // Other tests share the CRDs, which stay those of the work tree.
      values: { rbac: rbacFor(namespaces), crds: { upgrade: false } },
      from: { chart: path.join(EARLIER, 'chart'), image: await imageFromTree(EARLIER) },
    });
    const [watched, loop] = await Promise.all([stalledWithSpentBudget(namespaces[0]!), pausedLoop(namespaces[1]!)]);
    const puppet = watched.controller;
    const stored = async () => ({
      pods: await puppet.podNames(),
      generation: (await get(puppet.deployment)).metadata.generation,
      incidents: (await watched.incidents()).map(({ metadata, status }) => [metadata.uid, status.outcome]),
      pause: await loop.annotations(),
    });
    const before = await stored();
    expect(before.incidents.map(([, outcome]) => outcome)).toEqual(['Recovered', 'Open']);
    expect([(await puppet.pods()).map(argsOf), before.pause[PAUSE_ANNOTATION]]).toEqual([[TUNED], 'true']);

    const [earlier] = await operator.pods();
    await operator.upgrade();
    await eventually(async () => !(await find(earlier)));
    // Whatever the status says from here on is the new release's word.
    for (const policy of [watched.policy, loop.policy])
      await patch(policy, { status: { conditions: null, nextAction: null } }, { subresource: 'status' });
    await watched.heldBy('Budget');
    await waitForCondition(watched.policy, 'Tuned', { reason: 'Applied' });
    await waitForCondition(loop.policy, 'WithinBudget', { status: 'False', reason: 'Paused' });
    expect(await stored()).toEqual(before);
    expect(await watched.evictions()).toHaveLength(1);

    await Promise.all([watched.policy, loop.policy].map(remove));
    await eventually(async () => expect((await puppet.pods()).map(argsOf)).toEqual([ORIGINAL]));
    await eventually(async () => expect(await loop.annotations()).toEqual({}));
  },
);
