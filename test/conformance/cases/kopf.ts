import { crdFor, installCrd, rule } from '../../support/controllers-target.ts';
import * as lab from '../../support/index.ts';
import { PATIENCE, type Subject } from '../subject.ts';
import { leftAlone, type Cases } from './parts.ts';

/** Rolls it out with one more start-up handler. */
async function withSettings(subject: Subject, name: string, lines: string[]): Promise<void> {
  const head = ['import kopf', '@kopf.on.startup()', `def ${name}(settings, **_):`];
  const data = { [`${name}.py`]: [...head, ...lines.map((line) => `    ${line}`), ''].join('\n') };
  await lab.apply({ ...lab.ref('ConfigMap', subject.namespace, name), data });
  const { spec } = (await lab.get(subject.workload)).spec.template;
  const [container] = spec.containers;
  spec.volumes = [...(spec.volumes ?? []), { name, configMap: { name } }];
  container.volumeMounts = [...(container.volumeMounts ?? []), { name, mountPath: `/${name}` }];
  container.args = [...container.args, `/${name}/${name}.py`];
  await lab.patch(subject.workload, { spec: { template: { spec } } });
  await subject.workingPod();
}

async function joinPeering(subject: Subject): Promise<lab.Ref> {
  const { namespace, workload } = subject;
  const crd = crdFor('kopf.dev', 'ClusterKopfPeering', false);
  await installCrd({ ...crd, spec: { ...crd.spec, scope: 'Cluster' } });
  const rules = [rule('kopf.dev', ['clusterkopfpeerings'])];
  const [, role, binding] = lab.serviceAccount({ namespace, name: 'peering', rules, clusterWide: true });
  const subjects = [{ kind: 'ServiceAccount', namespace, name: workload.spec.template.spec.serviceAccountName }];
  const peering = { apiVersion: 'kopf.dev/v1', kind: 'ClusterKopfPeering', metadata: { name: namespace } };
  await subject.put([role!, { ...binding!, subjects }, peering]);
  await withSettings(subject, 'peering', [
    'settings.peering.standalone = False',
    'settings.peering.clusterwide = True',
    // So that a pod's successor does not wait for it.
    'settings.peering.lifetime = 20',
    `settings.peering.name = "${namespace}"`,
  ]);
  return peering;
}

async function isEveryOneUnanswered({ installation }: Subject, objects: lab.Ref[]): Promise<boolean> {
  return !(await Promise.all(objects.map(lab.get))).some(installation.samples.isAnswered);
}

/** The ready policy's ten minutes would never be reached, so these have short limits. */
export const kopfCases: Cases = {
  'Healthy: filters exclude three changed objects (short limits)': leftAlone(async (subject) => {
    const objects = await Promise.all(['a', 'b', 'c'].map((name) => subject.create(`filtered-${name}`)));
    await subject.answered(objects);
    for (const object of objects) await lab.patch(object, subject.installation.samples.pause!);
    await subject.change(objects);
    return () => isEveryOneUnanswered(subject, objects);
  }),

  'Healthy: three changes are in `ignored_fields` (short limits)': leftAlone(async (subject) => {
    await withSettings(subject, 'ignoring', [
      'settings.persistence.diffbase_storage = kopf.AnnotationsDiffBaseStorage(ignored_fields=["spec.note"])',
    ]);
    for (const object of subject.objects) await lab.patch(object, { spec: { note: 'unseen' } });
    return async () => {
      const { annotations } = (await lab.get(subject.objects[0]!)).metadata;
      return !annotations['kopf.zalando.org/last-handled-configuration'].includes('unseen');
    };
  }),

  'Healthy: `kopf freeze` holds three changes (short limits)': leftAlone(async (subject) => {
    const peering = await joinPeering(subject);
    // What `kopf freeze` writes.
    const freezer = { priority: 100, lifetime: 3600, lastseen: new Date().toISOString() };
    await lab.patch(peering, { status: { freezer } });
    await lab.eventually(async () => (await lab.logsOf(await subject.pod())).includes('Pausing operations'), PATIENCE);
    await subject.change();
    return () => isEveryOneUnanswered(subject, subject.objects);
  }),
};
