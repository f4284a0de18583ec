import assert from 'node:assert/strict';
import { deployLooper } from '../controllers/looper/index.ts';
import { rbacFor } from '../support/controllers.ts';
import { apply, eventually, incidents } from '../support/index.ts';
import { stopwatch, type Scene } from './scene.ts';

const budget = { writes: 30, per: '1m', burst: 50 };
const allowedPerSecond = budget.writes / 60;

export const hotLoop: Scene = {
  title: 'A hot loop: the fault of Strimzi 0.43, in a test controller',
  kinds: (namespace) => rbacFor([namespace]).kinds,
  async play(namespace, narrator) {
    narrator.step('No policy. A controller writes a status field that its outdated CRD prunes, so it never settles.');
    const looper = await deployLooper({ namespace });
    const pods = await looper.podNames();
    await looper.answered(await looper.broker('loop'));
    const before = await looper.writeRate('loop');
    assert(before > 10 * allowedPerSecond, `There is no loop: ${before} writes a second`);
    narrator.result(`Before: ${before.toFixed(1)} stored writes a second.`);

    narrator.step(`Apply a WatchPolicy with a churnBudget of ${budget.writes} writes a minute.`);
    const elapsed = stopwatch();
    await apply(looper.budgetPolicy(budget));
    await eventually(async () => (await looper.writeRate('loop', 1)) === 0);
    const dampedAfter = elapsed();
    const after = await looper.writeRate('loop');
    assert(after <= allowedPerSecond, `The loop goes on at ${after} writes a second`);
    narrator.result(`After: ${after.toFixed(1)} stored writes a second, damped within ${dampedAfter}.`);
    const incident = await eventually(async () => {
      const found = await incidents(namespace);
      return found.find(({ status }) => status?.evidence?.churn?.staleCrd === looper.crdName) ?? false;
    });
    narrator.result(`WatchIncident ${incident.metadata.name}: ${incident.status.summary}`);

    narrator.step('Change the spec while it is damped.');
    const answering = stopwatch();
    await looper.answered(await looper.broker('loop', { value: 'second' }));
    assert.deepEqual(await looper.podNames(), pods);
    narrator.result(`Answered in ${answering()}, by the same pod. Nothing was restarted.`);
  },
};
