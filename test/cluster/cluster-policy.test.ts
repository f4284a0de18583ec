// A release for the whole cluster. Its label and its selection keep it away from the other files' controllers.
import { beforeAll, expect, test } from 'vitest';
import { clusterPolicy, GENERATED, statusOf, targetsOf } from '../support/cluster-policies.ts';
import { crdFor, groupOf, installCrd, rule } from '../support/controllers-target.ts';
import { person } from '../support/doctor.ts';
import {
  apply,
  applyAll,
  attempt,
  createNamespace,
  deployment,
  eventually,
  find,
  untilRefused,
} from '../support/index.ts';
import { get, installOperator, kubectl, onCleanup, patch, policy, ref, remove } from '../support/index.ts';
import { serviceAccount, uniqueName, waitForCondition, type Operator } from '../support/index.ts';

const shard = { fleet: uniqueName('shard') };
let operator: Operator;

/** A controller that never runs. Finding it takes only its manifests. */
async function controller(labels = {}) {
  const namespace = await createNamespace('fleet', labels);
  const kind = { apiVersion: `${groupOf(namespace)}/v1`, kind: 'Widget' };
  await installCrd(crdFor(groupOf(namespace), 'Widget'));
  const account = serviceAccount({ namespace, name: 'it', rules: [rule(groupOf(namespace), ['*'])] });
  const pod = { serviceAccountName: 'it', schedulerName: 'none' };
  const [workload] = await applyAll([
    deployment({ namespace, name: 'it', image: 'localhost/none:1', pod }),
    ...account,
  ]);
  return { namespace, kind, workload, role: account[1], generated: ref('WatchPolicy', namespace, 'deployment.it') };
}

function ownerWith(spec) {
  const owner = clusterPolicy(operator, spec, uniqueName('fleet'));
  Object.assign(owner.metadata!['labels'], shard);
  onCleanup(() => remove(owner));
  return owner;
}

const isGone = (object) => eventually(async () => (await find(object)) === undefined);
const roleOf = (use) => ref('ClusterRole', undefined, `${operator.release}.${operator.namespace}.found-${use}`);
const groupsIn = async (use) => ((await get(roleOf(use))).rules ?? []).flatMap(({ apiGroups }) => apiGroups);

beforeAll(async () => {
  const spec = { namespaceSelector: { matchLabels: shard } };
  operator = await installOperator({
    namespaces: [],
    values: { policySelector: shard, clusterPolicy: { enabled: true, spec } },
  });
});

test.concurrent(
  'a hand-written policy wins, an edit is undone, and narrowing removes only what was generated',
  async () => {
    const [a, b] = await Promise.all([controller(shard), controller(shard)]);
    const owner = clusterPolicy(operator);
    await Promise.all([a, b].map(({ generated }) => waitForCondition(generated, 'Ready', { reason: 'Observing' })));

    await patch(a.generated, { spec: { restart: { maxRestarts: 9 } } });
    await eventually(async () => expect((await get(a.generated)).spec.restart).toBeUndefined());

    const own = policy(b.namespace, 'mine', { target: { name: 'it' }, kinds: [b.kind] });
    await apply({ ...own, metadata: { ...own.metadata, labels: shard } });
    await isGone(b.generated);
    await waitForCondition(own, 'Ready');
    await eventually(async () => expect(await statusOf(owner)).toMatchObject({ handWritten: 1, outOfReach: 0 }));
    await eventually(async () => expect(await groupsIn('patch')).toContain(groupOf(b.namespace)));

    for (const { namespace } of [a, b])
      await patch(ref('Namespace', undefined, namespace), { metadata: { labels: null } });
    await isGone(a.generated);
    await eventually(async () => expect(await groupsIn('read')).not.toContain(groupOf(a.namespace)));
    expect(await find(own)).toBeDefined();
  },
);

test.concurrent(
  'the policy passes to the cluster policy of higher priority and back, and goes with the last',
  async () => {
    const it = await controller();
    const [low, high] = [{}, { priority: 1, mode: 'Enforce' }].map((spec) =>
      ownerWith({ namespaces: [it.namespace], ...spec }),
    );
    await apply(low);
    await waitForCondition(it.generated, 'Ready', { reason: 'Observing' });
    const { uid } = (await get(it.generated)).metadata;
    expect(await groupsIn('patch')).not.toContain(groupOf(it.namespace));

    await apply(high);
    await waitForCondition(it.generated, 'Ready', { reason: 'Enforcing' });
    expect((await get(it.generated)).metadata).toMatchObject({ uid, labels: { [GENERATED]: high.metadata?.name } });
    expect(await groupsIn('patch')).toContain(groupOf(it.namespace));

    await remove(high);
    await waitForCondition(it.generated, 'Ready', { reason: 'Observing' });
    await remove(low);
    await isGone(it.generated);
  },
);

test.concurrent('a controller that loses its rights keeps its policy, which says so', async () => {
  const it = await controller();
  const owner = await apply(ownerWith({ namespaces: [it.namespace] }));
  await waitForCondition(it.generated, 'Ready');
  await remove(it.role);
  // The edit has the operator ask for the target's rights again now, instead of within a minute.
  await patch(owner, { spec: { limits: { timeouts: { reconcile: '7m' } } } });
  await eventually(async () => expect((await get(it.generated)).spec.kinds[0].timeouts.reconcile).toBe('7m'));
  await eventually(async () => expect((await statusOf(owner)).gaps).toMatchObject([{ reason: 'TargetForbidden' }]), {
    timeoutMs: 90_000,
  });
});

test.concurrent('an invalid cluster policy says why, and leaves its policies in force', async () => {
  const it = await controller();
  const owner = await apply(ownerWith({ namespaces: [it.namespace] }));
  await waitForCondition(owner, 'Ready');
  await patch(owner, { spec: { profiles: ['kopff'] } });
  expect((await waitForCondition(owner, 'Stalled')).message).toBe('spec.profiles: there is no profile kopff.');
  expect(await targetsOf(owner)).toEqual([`${it.namespace}/it`]);
});

test.concurrent('without the fence the operator grants itself nothing, and status names the grant', async () => {
  const it = await controller();
  const values = {
    policySelector: { other: shard.fleet },
    admissionPolicies: { enabled: false },
    clusterPolicy: { enabled: true },
  };
  const unfenced = await installOperator({ namespaces: [it.namespace], values });
  const missingGrants = [{ apiGroup: groupOf(it.namespace), resources: ['widgets'] }];
  await eventually(async () =>
    expect(await statusOf(clusterPolicy(unfenced))).toMatchObject({ outOfReach: 1, missingGrants }),
  );
});

test.concurrent('its author must be able to patch every workload', async () => {
  const namespace = await createNamespace('fleet-author');
  const mayWrite = rule('watchpolicy.dev', ['clusterwatchpolicies']);
  const tryAs = async (name, resources) => {
    const rules = [mayWrite, rule('apps', resources, ['patch'])];
    const { flags } = await person({ namespace, name, rules, clusterWide: true });
    const input = JSON.stringify(ownerWith({ namespaces: [namespace] }));
    return () => attempt('kubectl', [...flags, 'create', '--dry-run=server', '-f', '-'], { input });
  };
  const [partly, wholly] = await Promise.all([
    tryAs('partly', ['deployments', 'statefulsets']),
    tryAs('wholly', ['*']),
  ]);
  await eventually(async () =>
    expect((await partly()).stderr).toContain('you may not patch daemonsets in all namespaces'),
  );
  await eventually(async () => expect(await wholly()).toMatchObject({ code: 0 }));
});

const READ = ['get', 'list', 'watch'];

test.concurrent.for([
  ['Secrets', { rules: [rule('', ['secrets'], READ)] }],
  ['every group', { rules: [rule('*', ['secrets'], READ)] }],
  ['a built-in group', { rules: [rule('rbac.authorization.k8s.io', ['roles'], READ)] }],
  ['a whole group', { rules: [rule('example.com', ['*'], READ)] }],
  ['a subresource', { rules: [rule('example.com', ['machines/console'], READ)] }],
  ['a write', { rules: [rule('example.com', ['widgets'], ['patch'])] }],
  ['a URL', { rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }] }],
  ['a label', { metadata: { labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } } }],
  ['an aggregation', { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] } }],
] as const)('the operator cannot put %s into its own role', async ([, change]) => {
  const asOperator = (body) =>
    kubectl(
      'patch',
      'clusterrole',
      roleOf('read').metadata!.name!,
      `--as=${operator.user}`,
      '--dry-run=server',
      '--type=merge',
      '-p',
      JSON.stringify(body),
    );
  await asOperator({ rules: [rule('example.com', ['widgets'], READ)] });
  await untilRefused(() => asOperator(change), /the operator may (grant itself|change) only/);
});
