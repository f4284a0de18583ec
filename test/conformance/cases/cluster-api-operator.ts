import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import * as lab from '../../support/index.ts';
import { hostAliases, startProxy } from '../proxy.ts';
import { asShipped, assertNotBlamed, describe, incidentsFromNow, recovered, secondsSince } from '../step-parts.ts';
import { PATIENCE } from '../subject.ts';
import type { Cases } from './parts.ts';

const SWITCH = 'KUBE_FEATURE_WatchListClient';

function incidentOf(opened: () => Promise<any[]>, matches: (incident: any) => boolean): Promise<any> {
  return lab.eventually(async () => {
    const incidents = await opened();
    return incidents.find(matches) ?? assert.fail(`It is not named:\n${describe(incidents)}`);
  }, PATIENCE);
}

/** 50 MB that do not compress. */
async function largeSecrets(): Promise<lab.Ref[]> {
  const namespace = await lab.createNamespace('secrets');
  const secrets = Array.from({ length: 56 }, (_, index) => lab.ref('Secret', namespace, `large-${index}`));
  for (const secret of secrets)
    await lab.create({ ...secret, data: { noise: randomBytes(900_000).toString('base64') } });
  return secrets;
}

export const clusterApiOperatorCases: Cases = {
  "An AddonProvider's wake-up is lost in a restart": asShipped(async (subject) => {
    const { workload, objects, sampleNamespace } = subject;
    const addon = lab.ref('Deployment', sampleNamespace, objects[0]!.metadata?.name);
    const pod = await subject.workingPod();
    // A pod from before the change would keep it available.
    await lab.rolledOut(addon, PATIENCE);
    await lab.patch(addon, { spec: { minReadySeconds: 3600, progressDeadlineSeconds: 7200 } });
    await lab.waitForCondition(objects[0]!, 'Ready', { status: 'False', ...PATIENCE });
    // The Deployment turns available while the operator is away, and its successor drops create events.
    await lab.patch(workload, { spec: { replicas: 0 } });
    await lab.eventually(async () => !(await lab.find(pod)), PATIENCE);
    await lab.patch(addon, { spec: { minReadySeconds: 0 } });
    await lab.waitForCondition(addon, 'Available', PATIENCE);
    const opened = await incidentsFromNow(subject);
    const start = performance.now();
    await lab.patch(workload, { spec: { replicas: 1 } });
    const incident = await incidentOf(
      opened,
      ({ spec, status }) => spec.class === 'LostWakeup' && status.summary.includes('AddonProvider'),
    );
    const named = performance.now();
    await subject.answered();
    const woken = secondsSince(named);
    assert(woken < 30, `It took ${woken} s, so its own resync may have woken it`);
    await recovered(incident);
    await assertNotBlamed(opened);
    return { outcome: 'passed', remark: `woken in ${woken} s`, seconds: secondsSince(start) };
  }),

  'The server cuts off its list of 50 MB of Secrets': asShipped(async (subject) => {
    const { workload, installation } = subject;
    const [link, secrets] = [await startProxy('slow-link'), await largeSecrets()];
    const opened = await incidentsFromNow(subject);
    const start = performance.now();
    const { containers } = (await lab.get(workload)).spec.template.spec;
    // Only with this does it list every Secret.
    containers[0].args.push('--watch-configsecret');
    await lab.patch(workload, { spec: { template: { spec: { containers, hostAliases: hostAliases(link) } } } });
    const incident = await incidentOf(opened, ({ spec }) => spec.class === 'StartupFailure');
    const remark = `named after ${secondsSince(start)} s: ${incident.status.summary}`;
    await lab.eventually(async () => {
      const { settings } = (await lab.get(installation.policy)).status.tuning;
      return settings.some(({ setting, met }: any) => setting === SWITCH && met === 'Env');
    }, PATIENCE);
    await subject.workingPod();
    const seconds = secondsSince(start);
    await recovered(incident);
    await lab.waitForCondition(installation.policy, 'Tuned', { reason: 'Applied', ...PATIENCE });
    await assertNotBlamed(opened);
    await Promise.all(secrets.map(lab.remove));
    return { outcome: 'passed', remark, seconds };
  }),
};
