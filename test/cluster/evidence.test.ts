// The rules of evidence, where the cluster's own behaviour matters. Their tables are in test/unit/duties/stall/.
import { beforeAll, describe, expect, test } from 'vitest';
import { idleAndDeaf, lookAlike } from '../demo/evidence.ts';
import {
  crdFor,
  deployPuppet,
  graceOf,
  HTTP_PORT,
  namesIn,
  nextSecond,
  setStage,
  watch,
  Watched,
  type Stage,
} from '../support/controllers.ts';
import { eventually, get, patch, ref, remove, waitForCondition } from '../support/index.ts';

const auto = { progress: undefined };
let stage: Stage;

beforeAll(async () => {
  stage = await setStage('evidence', 8);
});

describe.concurrent('evidence', () => {
  test.for([idleAndDeaf, lookAlike])('$title', (scene) => scene.play(stage.namespace(), { step() {}, result() {} }));

  test('one unanswered change is reported, and total silence is cured', async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace() });
    const watched = await watch(puppet, { rule: auto });
    for (const value of ['one', 'two']) await Promise.all(['a', 'b', 'c'].map((name) => puppet.change(name, value)));
    await puppet.set({ deaf: true });

    await puppet.put('a', { value: 'unheard' });
    const { status } = await watched.incident('Unanswered', 'Open');
    expect(status.evidence.objects).toEqual([
      expect.objectContaining({ name: 'a', generation: 4, answeredGeneration: 3, changedBy: expect.any(String) }),
    ]);
    expect([status.runbook, await watched.evictions()]).toEqual([
      expect.stringContaining('runbooks/unanswered.md'),
      [],
    ]);

    await Promise.all(['b', 'c'].map((name) => puppet.put(name, { value: 'unheard' })));
    expect((await watched.incident('DeadWatch', 'Recovered')).status.evidence).toMatchObject({
      witness: 'TotalSilence',
      alibisRuledOut: ['Backlog', 'ObjectTimeout', 'OutsideCause'],
    });
  });

  test('a pod that has just started on a node whose clock is an hour behind keeps its grace', async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace() });
    await Promise.all(['a', 'b'].map((name) => puppet.change(name, 'first')));
    // With no kubelet, the test can report in its place.
    const unscheduled = {
      strategy: { type: 'Recreate', rollingUpdate: null },
      template: { spec: { schedulerName: 'none' } },
    };
    await patch(puppet.deployment, { spec: unscheduled });
    const pod = await eventually(async () => (await puppet.pods()).find(({ spec }) => !spec.nodeName) ?? false);
    await nextSecond();
    const startedAt = new Date(Date.now() - 3_600_000).toISOString();
    const [{ name, image }] = pod.spec.containers;
    const container = { name, image, imageID: image, ready: true, restartCount: 0, state: { running: { startedAt } } };
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: startedAt }];
    await patch(
      pod,
      { status: { phase: 'Running', conditions, containerStatuses: [container] } },
      { subresource: 'status' },
    );
    await puppet.put('a', { value: 'unheard' });

    const watched = await new Watched(puppet).setPolicy();
    await waitForCondition(watched.policy, 'Responsive', { status: 'Unknown', reason: 'StartupGrace' });
    await watched.leftRunning();
    expect(await watched.incidents()).toEqual([]);
  });

  test("a status that the CRD gives by default is not the controller's answer", async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace() });
    const crd = crdFor(puppet.group, 'Widget');
    const { versions } = crd['spec'];
    const status = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, default: { phase: 'Pending' } };
    versions[0].schema.openAPIV3Schema.properties = { ...versions[0].schema.openAPIV3Schema.properties, status };
    await patch(crd, { spec: { versions } });
    const watched = await watch(puppet, { rule: auto });

    await puppet.set({ deaf: true });
    expect((await get(await puppet.put('new'))).status).toEqual({ phase: 'Pending' });

    expect(namesIn(await watched.incident('Unanswered', 'Open'))).toEqual(['new']);
  });

  test('a hang that comes back is Unhelped, names its object, and gets no second restart', async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace(), kinds: [{ kind: 'Widget', workers: 1 }] });
    const watched = await watch(puppet, { target: { metrics: { port: HTTP_PORT } }, restart: { cooldown: '1s' } });

    await puppet.put('b', { hang: true });

    expect((await watched.incident('StuckWorker', 'Unhelped')).status.evidence.suspect).toBe(`${puppet.namespace}/b`);
    await puppet.put('a', { value: 'waits behind it' });
    await watched.leftRunning(undefined, 1);
    expect(await watched.stalled('Unanswered')).toMatch(/came back after a restart/);
  });

  test('a pod that cannot be created is raised at once', async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace() });
    const watched = await watch(puppet);

    await remove(ref('ServiceAccount', puppet.namespace, puppet.name));
    await remove((await puppet.pods())[0]);

    expect(await watched.stalled('StartupFailure')).toMatch(/no running pod.*FailedCreate/);
  });

  test('a released Lease is still known to be its own after the policy is read afresh', async () => {
    const puppet = await deployPuppet({ namespace: stage.namespace(), lease: {} });
    const fields = { rule: graceOf('1s') };
    const watched = await watch(puppet, fields);
    await eventually(async () => (await get(watched.policy)).status.target.leaseHolder);
    const { status } = await get(watched.policy);
    await remove(watched.policy);
    await puppet.set({ abandonLease: 'released' });

    // A new leader has only the status of the last one.
    await eventually(() =>
      watched
        .setPolicy({ ...fields, suspend: true })
        .then(() => waitForCondition(watched.policy, 'Ready', { reason: 'Suspended', timeoutMs: 2000 })),
    );
    await patch(watched.policy, { status: { target: status.target } }, { subresource: 'status' });
    await watched.setPolicy(fields);

    expect(await watched.stalled('Unanswered')).toMatch(/Nobody has renewed Lease/);
    expect(await watched.evictions()).toEqual([]);
  });
});
