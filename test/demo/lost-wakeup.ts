import assert from 'node:assert/strict';
import { lostWakeupOnPuppet, rbacFor } from '../support/controllers.ts';
import {
  apply,
  auditMark,
  condition,
  consistently,
  eventually,
  evictionsSince,
  incidents,
  waitForCondition,
} from '../support/index.ts';
import type { Scene } from './scene.ts';

const patienceSeconds = 5;

export const lostWakeup: Scene = {
  title: 'A lost wake-up: the fault of cluster-api-operator 0.19, in a test controller',
  kinds: (namespace) => rbacFor([namespace]).kinds,
  async play(namespace, narrator) {
    narrator.step('No policy. Restart a controller whose Provider mirrors a Deployment that already runs.');
    const scenario = await lostWakeupOnPuppet(namespace);
    await scenario.restart();
    const isStale = async (): Promise<boolean> => (await condition(scenario.provider, 'Ready'))?.status === 'False';
    await consistently(isStale, patienceSeconds * 1000);
    narrator.result(
      `${patienceSeconds} s later the Provider is still Ready=False, although its Deployment is available.`,
    );

    narrator.step('Apply a WatchPolicy that says what a Provider owns.');
    const [mark, appliedAt] = [auditMark(), Date.now()];
    await waitForCondition(await apply(scenario.policy), 'Ready');
    narrator.result(`Nudged, and Ready after ${(await scenario.recovered(appliedAt)).toFixed(1)} s.`);

    narrator.step('Restart the controller again.');
    const seconds = await scenario.recovered(await scenario.restart());
    narrator.result(`Ready ${seconds.toFixed(1)} s after it took its lease. The published workaround takes 122 s.`);
    await eventually(async () => (await incidents(namespace)).some(({ spec }) => spec.class === 'LostWakeup'));
    assert.deepEqual(await evictionsSince(mark, namespace), []);
    narrator.result('Recorded as LostWakeup. The operator restarted nothing.');
  },
};
