import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { deafen, deployPuppet, groupOf, rbacFor, rule, watch, type Puppet } from '../support/controllers.ts';
import {
  api,
  apply,
  applyAll,
  auditMark,
  auditSince,
  cli,
  consistently,
  createNamespace,
  eventually,
  get,
  imageValues,
  incidents,
  installOperator,
  list,
  onCleanup,
  patch,
  policy,
  ref,
  remove,
  repoRoot,
  run,
  serviceAccount,
  untilRefused,
  urlOf,
  waitForCondition,
  type Operator,
  type Ref,
} from '../support/index.ts';

const POLICY_RIGHTS = rule('watchpolicy.dev', ['watchpolicies']);
let operator: Operator;
let [authors, tenant, victim, lister, ungranted, discreet] = ['', '', '', '', '', ''];

const userOf = (namespace: string, name: string) => `system:serviceaccount:${namespace}:${name}`;

async function createUser(namespace: string, name: string, rules: object[]): Promise<string> {
  await applyAll(serviceAccount({ namespace, name, rules }));
  return userOf(namespace, name);
}

/** Server-side apply with someone else's rights. */
async function applyAs(user: string, object: Ref, query = ''): Promise<any> {
  return api('PATCH', `${await urlOf(object)}?fieldManager=lab&force=true${query}`, {
    body: object,
    contentType: 'application/apply-patch+yaml',
    headers: { 'impersonate-user': user },
  });
}

async function may(user: string, verb: string, name: string, namespace?: string): Promise<boolean> {
  const [resource, ...group] = name.split('.');
  const spec = { user, resourceAttributes: { verb, resource, group: group.join('.'), namespace } };
  return (await api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body: { spec } })).status.allowed;
}

/** The operator's stored writes in a namespace, as `verb resource`. */
async function writesIn(namespace: string, mark: ReturnType<typeof auditMark>): Promise<string[]> {
  return (await auditSince(mark))
    .filter(({ user, objectRef }) => user.username === operator.user && objectRef?.namespace === namespace)
    .filter(({ verb, objectRef }) => /create|update|patch|delete/.test(verb) && !objectRef.resource.endsWith('reviews'))
    .map(({ verb, objectRef }) => `${verb} ${objectRef.resource}`);
}

beforeAll(async () => {
  const namespaces = await Promise.all(
    ['authors', 'tenant', 'victim', 'lister', 'ungranted', 'discreet'].map((name) => createNamespace(`trust-${name}`)),
  );
  [authors, tenant, victim, lister, ungranted, discreet] = namespaces as [
    string,
    string,
    string,
    string,
    string,
    string,
  ];
  operator = await installOperator({ namespaces, values: { rbac: rbacFor([tenant, victim, lister, discreet]) } });
});

describe.concurrent("a policy's author", () => {
  const kinds = [{ apiVersion: 'example.com/v1', kind: 'Widget' }];
  const on = (name: string, spec: object = {}) => policy(authors, name, { target: { name }, kinds, ...spec });
  const patches = (name: string) => ({ ...rule('apps', ['deployments'], ['patch']), resourceNames: [name] });
  /** RBAC and admission policies take a moment to come into force. */
  const refusal = (user: string, object: Ref, text: string) =>
    untilRefused(() => applyAs(user, object, '&dryRun=All'), text);

  test('must be allowed to patch that very workload', async () => {
    const user = await createUser(authors, 'one', [POLICY_RIGHTS, patches('mine')]);
    await eventually(() => applyAs(user, on('mine')));
    await refusal(user, on('theirs'), 'spec.target: you may not patch');
    await refusal(user, on('set', { target: { kind: 'StatefulSet', name: 'mine' } }), 'spec.target: you may not patch');
  });

  test('cannot name a target in another namespace', async () => {
    const elsewhere = on('elsewhere', { target: { name: 'elsewhere', namespace: victim } });
    await expect(apply(elsewhere)).rejects.toThrow('.spec.target.namespace');
  });

  test('must be allowed to read logs to have them stored', async () => {
    const rules = [POLICY_RIGHTS, patches('logged')];
    const logged = on('logged', { evidence: { logs: true } });
    await refusal(await createUser(authors, 'blind', rules), logged, 'spec.evidence.logs');
    const reader = await createUser(authors, 'reader', [...rules, rule('', ['pods/log'], ['get'])]);
    expect((await eventually(() => applyAs(reader, logged))).spec.evidence.logs).toBe(true);
  });

  test("cannot change or relabel someone else's policy, but finalizers and deletion are not blocked", async () => {
    const user = await createUser(authors, 'bystander', [POLICY_RIGHTS]);
    const existing = on('existing', { mode: 'Observe' });
    await apply(existing);
    const withMetadata = (more: object) => ({ ...existing, metadata: { ...existing.metadata, ...more } });
    await refusal(user, on('existing', { mode: 'Enforce' }), 'spec.target');
    await refusal(user, withMetadata({ labels: { shard: 'other' } }), 'spec.target');
    await applyAs(user, withMetadata({ finalizers: ['example.com/hold'] }), '&dryRun=All');
    await api('DELETE', await urlOf(existing), { headers: { 'impersonate-user': user } });
  });
});

describe.concurrent('the operator', () => {
  test('has no right to Secrets, RBAC, exec or anything outside its namespaces', async () => {
    expect(await may(operator.user, 'patch', 'deployments.apps', tenant)).toBe(true);
    const forbidden = [
      ['get', 'secrets', tenant],
      ['list', 'secrets', operator.namespace],
      ['create', 'pods', tenant],
      ['patch', 'rolebindings.rbac.authorization.k8s.io', tenant],
      ['patch', 'deployments.apps', 'kube-system'],
      ['list', 'pods', undefined],
      ['patch', 'customresourcedefinitions.apiextensions.k8s.io', undefined],
      ['create', 'mutatingwebhookconfigurations.admissionregistration.k8s.io', undefined],
      ['update', 'mutatingwebhookconfigurations.admissionregistration.k8s.io', undefined],
    ] as const;
    for (const [verb, resource, namespace] of forbidden) {
      expect(await may(operator.user, verb, resource, namespace), `${verb} ${resource}`).toBe(false);
    }
  });

  test('can write only a fail-open webhook to its own Service, for its own namespaces', async () => {
    const name = operator.deployment.metadata!.name!;
    const within = (...values: string[]) => ({
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }],
    });
    const creating = (resource: string) => [
      { operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: [resource] },
    ];
    const proper = {
      name: 'trial.watchpolicy.dev',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      failurePolicy: 'Ignore',
      clientConfig: { service: { namespace: operator.namespace, name } },
      namespaceSelector: within(tenant),
      rules: creating('pods'),
    };
    const configuration = ref('MutatingWebhookConfiguration', undefined, `${name}.${operator.namespace}`);
    const dryRun = (change: object) =>
      applyAs(operator.user, { ...configuration, webhooks: [{ ...proper, ...change }] }, '&dryRun=All');

    await dryRun({});
    await untilRefused(() => dryRun({ failurePolicy: 'Fail' }), 'webhooks[].failurePolicy');
    const refused = {
      clientConfig: [{ clientConfig: { service: { namespace: tenant, name } } }],
      rules: [{ rules: creating('secrets') }, { rules: creating('configmaps') }],
      namespaceSelector: [{ namespaceSelector: {} }, { namespaceSelector: within(tenant, 'kube-system') }],
    };
    for (const [field, changes] of Object.entries(refused)) {
      for (const change of changes) await expect(dryRun(change)).rejects.toThrow(`webhooks[].${field}`);
    }
  });

  test("cannot change a policy's spec", async () => {
    const spec = { target: { name: 'fenced' }, kinds: [{ apiVersion: 'example.com/v1', kind: 'Widget' }] };
    await apply(policy(authors, 'fenced', spec));
    const change = () => applyAs(operator.user, policy(authors, 'fenced', { ...spec, suspend: true }), '&dryRun=All');
    await untilRefused(change, 'the operator may not change');
  });

  test('lets the view role read policies but not incidents, and the edit role not write incidents', async () => {
    const [viewer, editor] = [userOf(authors, 'view'), userOf(authors, 'edit')];
    for (const name of ['view', 'edit']) {
      await apply({
        ...ref('RoleBinding', authors, name),
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', namespace: authors, name }],
      });
    }
    await eventually(() => may(viewer, 'list', 'watchpolicies.watchpolicy.dev', authors));
    await eventually(() => may(editor, 'list', 'watchincidents.watchpolicy.dev', authors));
    expect(await may(viewer, 'list', 'watchincidents.watchpolicy.dev', authors)).toBe(false);
    expect(await may(editor, 'patch', 'watchincidents.watchpolicy.dev', authors)).toBe(false);
  });
});

describe.concurrent("a tenant's policy", () => {
  const tenantRights = [POLICY_RIGHTS, rule('apps', ['deployments'])];
  /** Asks for everything that the operator can do to an object. */
  const greedy = (puppet: Puppet, action: string) =>
    puppet.kindRule({
      timeouts: { list: '1s', reconcile: '1s' },
      resyncPeriod: '1s',
      progress: {
        canary: { namespace: puppet.namespace, name: 'widget', field: 'spec.ping', echo: 'status.echo', every: '1s' },
      },
      nudge: { annotation: 'example.com/wake' },
      pause: { annotation: 'example.com/paused' },
      churnBudget: { writes: 1, per: '1h', burst: 1, action },
    });

  async function keepChanging(puppet: Puppet, name: string): Promise<void> {
    let round = 0;
    await consistently(() => puppet.change(name, String(round++)), 4000);
  }

  test("neither touches nor reveals what its target's ServiceAccount may not list", async () => {
    const [mine, theirs] = await Promise.all([
      deployPuppet({ namespace: tenant }),
      deployPuppet({ namespace: victim, lease: {} }),
    ]);
    await deployPuppet({ namespace: tenant, name: 'second', replicas: 0 });
    await theirs.change('widget', 'a');
    await theirs.change('confidential', 'a');
    const holder = (await theirs.leader()).metadata.name;
    const user = await createUser(tenant, 'tenant', tenantRights);
    const lease = { namespace: victim, name: theirs.name };
    const policies = [
      mine.policy({ target: { lease }, kinds: [greedy(theirs, 'Pause')] }),
      policy(tenant, 'second', { target: { name: 'second' }, kinds: [greedy(theirs, 'Damp')] }),
    ];
    const mark = auditMark();
    for (const one of policies) await eventually(() => applyAs(user, one));
    await expect(applyAs(user, theirs.policy())).rejects.toThrow('403');

    await waitForCondition(policies[1]!, 'Ready', { status: 'False', reason: 'TargetForbidden' });
    await waitForCondition(policies[0]!, 'Ready', { status: 'False', reason: 'TargetForbidden' });
    await theirs.put('confidential-stuck', { value: 'a', ignore: true });
    await keepChanging(theirs, 'confidential');

    expect(await writesIn(victim, mark)).toEqual([]);
    const statuses = (await list(ref('WatchPolicy', tenant))).map(({ status }) => status);
    const visible = JSON.stringify([statuses, await incidents(tenant), await list(ref('Event', tenant))]);
    expect(visible).not.toContain('confidential');
    expect(visible).not.toContain(holder);
    expect(JSON.stringify(await list(ref('MutatingWebhookConfiguration')))).not.toContain(groupOf(victim));
  });

  test("does not nudge, pause or damp what its target's ServiceAccount may only read", async () => {
    const owner = await deployPuppet({ namespace: lister });
    const reader = await deployPuppet({
      namespace: lister,
      name: 'reader',
      deaf: true,
      verbs: ['get', 'list', 'watch'],
    });
    await owner.change('widget', 'a');
    const user = await createUser(lister, 'tenant', tenantRights);
    const mark = auditMark();

    for (const action of ['Pause', 'Damp']) {
      const wanted = reader.policy({
        target: { fieldManagers: ['puppet'] },
        kinds: [greedy(owner, action)],
        restart: { maxRestarts: 0 },
      });
      await eventually(() => applyAs(user, wanted));
      await waitForCondition(wanted, 'Ready');
      await keepChanging(owner, 'widget');
      await waitForCondition(wanted, 'WithinBudget', { status: 'False' });
      expect(JSON.stringify(await list(ref('MutatingWebhookConfiguration')))).not.toContain(groupOf(lister));
    }
    expect(await writesIn(lister, mark)).not.toContain('patch widgets');
  });
});

test.concurrent('an incident holds no value and no log, and is closed when its Observe policy is deleted', async () => {
  const puppet = await deployPuppet({ namespace: discreet, log: 'the password is swordfish' });
  const watched = await watch(puppet, { mode: 'Observe', rule: { progress: { signal: 'ObservedGeneration' } } });
  await deafen(puppet, 'swordfish');
  const { status } = await watched.incident('DeadWatch', 'Open');
  expect(status.runbook).toBe('docs/runbooks/dead-watch.md');
  const visible = [await get(watched.policy), await incidents(discreet), await list(ref('Event', discreet))];
  expect(JSON.stringify(visible)).not.toContain('swordfish');

  await remove(watched.policy);
  await watched.incident('DeadWatch', 'Abandoned');
});

test.concurrent('a missing grant is named, and the values that `watchpolicy rbac` prints supply it', async () => {
  const puppet = await deployPuppet({ namespace: ungranted });
  const wanted = await apply(puppet.policy());
  const { message } = await waitForCondition(wanted, 'Ready', { status: 'False', reason: 'MissingGrant' });
  expect(message).toContain(`{apiGroup: "${puppet.group}", resources: [widgets]}`);

  const lacking = await cli(['rbac', '-n', ungranted]);
  expect(lacking.code).toBe(1);
  expect(lacking.stdout).toContain(`# Lacks: get, list, watch, patch on widgets.${puppet.group}`);
  const values = parse(lacking.stdout);
  const added = { apiGroup: puppet.group, resources: ['widgets'] };
  expect(values.rbac.kinds).toEqual([...rbacFor([tenant, victim, lister, discreet]).kinds, added]);

  await operator.upgrade(values);
  await waitForCondition(wanted, 'Ready');
  const input = JSON.stringify(puppet.policy());
  expect(await cli(['rbac', '-'], { input })).toMatchObject({ code: 0, stdout: '# The operator lacks no grant.\n' });
});

test.concurrent("a namespace's owner installs, uses and uninstalls it with Roles alone", async () => {
  const namespace = await createNamespace('trust-scoped');
  const owner = await createUser(namespace, 'owner', [rule('*', ['*'])]);
  const helm = (args: string[], input?: string) =>
    run('helm', [...args, '--namespace', namespace, '--kube-as-user', owner], { input });
  onCleanup(() => helm(['uninstall', 'watchpolicy', '--no-hooks', '--ignore-not-found']).catch(() => {}));
  const puppet = await deployPuppet({ namespace });
  await puppet.change('widget', 'first');
  const values = { image: await imageValues(), replicas: 1, namespaceScoped: true, rbac: rbacFor([namespace]) };
  const mark = auditMark();

  const notes = await helm(
    ['install', 'watchpolicy', `${repoRoot}/chart`, '--skip-crds', '-f', '-'],
    JSON.stringify(values),
  );
  expect(notes).toMatch(/lacks:\n.*webhook/);
  const wanted = await apply(
    puppet.policy({
      kinds: [
        puppet.kindRule({ timeouts: { list: '1s', reconcile: '2s' }, progress: { signal: 'ObservedGeneration' } }),
      ],
    }),
  );
  await waitForCondition(wanted, 'Responsive', { timeoutMs: 120_000 });
  await puppet.set({ deaf: true });
  await puppet.change('widget', 'needs a restart');
  const restarts = async () =>
    (await incidents(namespace))
      .flatMap(({ status }) => status?.actions ?? [])
      .filter(({ action }) => action === 'Restart');
  await eventually(async () => expect(await restarts()).toHaveLength(1));

  await patch(wanted, { spec: { tuning: { apply: 'Admission', env: { QPS: '1' } } } });
  expect((await waitForCondition(wanted, 'Tuned', { status: 'False' })).message).toMatch(/webhook/);

  const beyond = [{ apiVersion: 'v1', kind: 'Node' }, puppet.kindRule({ namespaceSelector: {} })];
  await patch(wanted, { spec: { kinds: beyond } });
  const { message } = await waitForCondition(wanted, 'Ready', { status: 'False', reason: 'OutOfScope' });
  expect(message).toMatch(/Node is cluster-scoped.*cannot follow the namespaceSelector/);

  await helm(['uninstall', 'watchpolicy']);
  expect((await get(wanted)).metadata.finalizers ?? []).toEqual([]);
  const refused = (await auditSince(mark)).filter(
    ({ user, responseStatus }) => user.username === userOf(namespace, 'watchpolicy') && responseStatus?.code === 403,
  );
  expect(refused.map(({ requestURI }) => requestURI)).toEqual([]);
});

test('a managed namespace can be deleted, and the operator goes on with the others', async () => {
  const idlePolicy = async (namespace: string) =>
    apply((await deployPuppet({ namespace, name: 'idle', replicas: 0 })).policy());
  const [doomed, survivor] = await Promise.all([idlePolicy(ungranted), idlePolicy(lister)]);
  await eventually(async () => expect((await get(doomed)).metadata.finalizers).toHaveLength(1));
  // The namespace controller may take these in either order; this is the worse one.
  await remove(ref('RoleBinding', ungranted, `${operator.deployment.metadata!.name}.${operator.namespace}`));
  await eventually(async () => !(await may(operator.user, 'list', 'pods', ungranted)));
  await remove(ref('Namespace', undefined, ungranted));
  await eventually(async () => expect(await list(ref('WatchPolicy', ungranted))).toEqual([]));

  await Promise.all((await operator.pods()).map(remove));
  await eventually(async () =>
    (await list(ref('Pod', operator.namespace))).every((pod) => !pod.metadata.deletionTimestamp),
  );
  await patch(survivor, { spec: { mode: 'Observe' } });
  await waitForCondition(survivor, 'Ready');
});
