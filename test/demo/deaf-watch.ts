import assert from 'node:assert/strict';
import { deployKopf, widgetGrant, widgetKind, type Kopf } from '../controllers/kopf/index.ts';
import {
  apply,
  auditMark,
  consistently,
  eventually,
  evictionsSince,
  get,
  incidents,
  podsOf,
  policy,
  rolledOut,
  waitForCondition,
  type Ref,
} from '../support/index.ts';
import { stopwatch, type Narrator, type Scene } from './scene.ts';

const idleSeconds = 6;
const reconcile = '5s';
const watch = '3s';

interface Stage {
  namespace: string;
  kopf: Kopf;
  narrator: Narrator;
}

function applyPolicy({ namespace, kopf }: Stage, timeouts: object): Promise<Ref> {
  return apply(
    policy(namespace, kopf.name, {
      target: { name: kopf.name },
      kinds: [{ ...widgetKind, timeouts, progress: { signal: 'LastHandled' } }],
    }),
  );
}

async function timeToHandle(kopf: Kopf, name: string): Promise<string> {
  const elapsed = stopwatch();
  const widget = await kopf.setWidget(name, 1);
  await eventually(() => kopf.isHandled(widget), { intervalMs: 50 });
  return elapsed();
}

async function goesDeaf({ kopf, narrator }: Stage): Promise<Ref> {
  narrator.step('No policy. Create a Widget, let the watch fall idle, create another.');
  narrator.result(`The first was handled in ${await timeToHandle(kopf, 'first')}.`);
  await kopf.untilForgotten();
  const elapsed = stopwatch();
  const missed = await kopf.setWidget('second', 1);
  await consistently(async () => !(await kopf.isHandled(missed)), 6000);
  assert.equal(await kopf.livenessStatus(), 200);
  narrator.result(`The second is still ignored after ${elapsed()}. kopf is deaf, yet its liveness probe answers 200.`);
  return missed;
}

async function isRestarted(stage: Stage, missed: Ref): Promise<void> {
  const { namespace, kopf, narrator } = stage;
  narrator.step(`Apply a WatchPolicy that promises an answer to every change within ${reconcile}.`);
  const [mark, deafPod, elapsed] = [auditMark(), await kopf.pod(), stopwatch()];
  const applied = await applyPolicy(stage, { reconcile });
  await eventually(async () => (await kopf.pod()).metadata.uid !== deafPod.metadata.uid);
  narrator.result(`The deaf pod was evicted after ${elapsed()}.`);
  await eventually(() => kopf.isHandled(missed));
  narrator.result(`Its successor had handled the second Widget after ${elapsed()}.`);

  await waitForCondition(applied, 'Responsive');
  const incident = await eventually(async () => {
    const found = await incidents(namespace);
    assert.deepEqual(
      found.map(({ spec, status }) => [spec.class, status?.outcome]),
      [['DeadWatch', 'Recovered']],
    );
    return found[0];
  });
  assert.deepEqual(await evictionsSince(mark, namespace), [deafPod.metadata.name]);
  assert.equal((await get(kopf.deployment)).metadata.generation, 1, 'The Deployment was changed');
  narrator.result(`One restart. WatchIncident ${incident.metadata.name}: DeadWatch, Recovered.`);
}

async function isTuned(stage: Stage): Promise<void> {
  const { namespace, kopf, narrator } = stage;
  narrator.step(`Add timeouts.watch: ${watch}. kopf has no flag for it, so a settings module is injected.`);
  const [mark, elapsed] = [auditMark(), stopwatch()];
  await waitForCondition(await applyPolicy(stage, { reconcile, watch }), 'Tuned');
  const { metadata } = await rolledOut(kopf.deployment);
  assert.equal(metadata.annotations['deployment.kubernetes.io/revision'], '2', 'There was not exactly one rollout');
  narrator.result(`Tuned in one rollout, after ${elapsed()}.`);

  const tunedPod = await kopf.pod();
  const isSamePod = async (): Promise<boolean> =>
    (await podsOf(namespace, kopf.name)).every((pod) => pod.metadata.uid === tunedPod.metadata.uid);
  const silence = idleSeconds + 2;
  for (const name of ['third', 'fourth']) {
    await consistently(isSamePod, silence * 1000);
    narrator.result(
      `After ${silence} s of silence, the ${name} Widget was handled in ${await timeToHandle(kopf, name)}.`,
    );
  }
  assert(await isSamePod(), 'The tuned pod was replaced');
  assert.deepEqual(await evictionsSince(mark, namespace), []);
  narrator.result('Nothing was missed, and nothing was restarted.');
}

export const deafWatch: Scene = {
  title: 'A deaf watch: kopf before 1.44',
  kinds: () => [widgetGrant],
  async play(namespace, narrator) {
    narrator.step(`Start kopf behind a proxy that silently forgets connections idle for ${idleSeconds} s.`);
    const elapsed = stopwatch();
    const stage = { namespace, narrator, kopf: await deployKopf({ namespace, idleSeconds }) };
    narrator.result(`Ready after ${elapsed()}.`);
    await isRestarted(stage, await goesDeaf(stage));
    await isTuned(stage);
  },
};
