// The script that every controller goes through. A step gives a remark on how it passed, or throws.
import assert from 'node:assert/strict';
import * as lab from '../support/index.ts';
import type { StepName } from './results.ts';
import {
  asShipped,
  assertNotBlamed,
  cured,
  deadWatch,
  describe,
  guardsIdleWatch,
  incidentsFromNow,
  recovered,
  secondsSince,
  type Step,
} from './step-parts.ts';
import { PATIENCE, type Subject } from './subject.ts';

/** Of the workloads that are named after the healthy samples. */
async function podTemplates({ sampleNamespace, objects }: Subject): Promise<object[]> {
  const lists = await Promise.all(
    ['Deployment', 'StatefulSet'].map((kind) => lab.list(lab.ref(kind, sampleNamespace))),
  );
  const own = lists.flat().filter(({ metadata }) => objects.some((one) => metadata.name.includes(one.metadata?.name)));
  return own.map(({ spec }) => spec.template);
}

const install: Step = async (subject, pace) => {
  await subject.install();
  await subject.installation.samples.prepare?.(subject);
  for (const name of ['first', 'second', 'third']) subject.objects.push(await subject.create(name));
  await subject.answered();
  // Where the policy names no kinds, its status tells in which versions they are served.
  if (pace.asShipped || !subject.installation.policy.spec.kinds) await subject.enforce();
  await subject.enforce(pace.limits);
  return { outcome: 'passed', remark: 'the policy is Ready' };
};

const ordinaryLife: Step = async (subject, { limits }) => {
  const { samples } = subject.installation;
  const opened = await incidentsFromNow(subject);
  const [paused, deleted] = [await subject.create('paused'), await subject.create('deleted')];
  await subject.answered([paused, deleted]);
  await subject.change();
  await subject.answered();

  await lab.kubectl(
    'rollout',
    'restart',
    '-n',
    subject.namespace,
    `${subject.workload.kind}/${subject.workload.metadata?.name}`,
  );
  await subject.change();
  await subject.workingPod();

  // These stay for the rest of the script: no fault may hide behind them.
  await subject.addTroubled();
  if (samples.pause) await lab.patch(paused, samples.pause);
  await subject.change([paused]);
  await lab.remove(deleted);
  await lab.eventually(async () => !(await lab.find(deleted)), PATIENCE);

  const before = await podTemplates(subject);
  await lab.consistently(() => assertNotBlamed(opened), (2 * limits.reconcile + limits.watch) * 1000, 1000);
  assert.deepEqual(await podTemplates(subject), before, 'A probe has rolled pods');
  const classes = new Set((await opened()).map(({ spec }) => spec.class));
  return { outcome: 'passed', remark: classes.size > 0 ? `reported ${[...classes].join(', ')}` : 'no incident' };
};

const idleDeadWatch: Step = asShipped(async (subject) => {
  if (!(await guardsIdleWatch(subject))) return { outcome: 'inapplicable', remark: 'the policy sets no watch timeout' };
  return deadWatch(subject);
});

const busyDeadWatch: Step = (subject) => deadWatch(subject, { meanwhile: () => subject.change() });

const frozenProcess: Step = async (subject) => {
  let frozen;
  const passed = await cured(subject, async (pod) => {
    await subject.signal((frozen = pod), 'SIGSTOP');
    // Where the frozen pod serves a webhook for the kind, nobody can make a change.
    if (!subject.installation.samples.hasWebhook) await subject.change();
  });
  // It cannot heed SIGTERM, and its grace period may be ten minutes.
  await subject.signal(frozen, 'SIGKILL');
  return passed;
};

export const revokedRight: Step = async (subject) => {
  const [resource] = subject.installation.samples.right.resource.split('/');
  const pod = await subject.workingPod();
  const opened = await incidentsFromNow(subject);
  const start = performance.now();
  const grant = await subject.revokeRight();
  const isNamed = async (): Promise<any> => {
    const incidents = await opened();
    const found = incidents.find(
      ({ spec, status }) => spec.class === 'ExternalCause' && status.summary.includes(resource),
    );
    assert(found, `No incident names ${resource}:\n${describe(incidents)}`);
    return found;
  };
  const incident = await subject
    .change()
    .then(() => lab.eventually(isNamed, PATIENCE))
    .finally(grant);
  const remark = `named after ${secondsSince(start)} s`;
  await subject.change();
  await subject.answered();
  await recovered(incident);
  await assertNotBlamed(opened);
  assert.equal((await subject.pod()).metadata.uid, pod.metadata.uid, 'Its pod was replaced');
  return { outcome: 'passed', remark };
};

export const steps: Record<StepName, Step> = {
  install,
  ordinaryLife,
  idleDeadWatch,
  busyDeadWatch,
  frozenProcess,
  revokedRight,
};
