import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { deployKopf, widgetGrant, widgetKind } from '../controllers/kopf/index.ts';
import { CHILD_GRANT, deployLooper } from '../controllers/looper/index.ts';
import { rbacFor, rule } from '../support/controllers-target.ts';
import {
  api,
  apply,
  createNamespace,
  eventually,
  find,
  get,
  incidents,
  installOperator,
  list,
} from '../support/index.ts';
import {
  patch,
  policy as policyOf,
  ref,
  remove,
  untilRefused,
  urlOf,
  waitForCondition,
  type Operator,
} from '../support/index.ts';

const BUDGET = { writes: 10, per: '10s', burst: 6, action: 'Throttle' };
const PER_SECOND = 1;
const CASES = ['Message', 'Strip', 'Recreate', 'Rotate', 'Events', 'crowd', 'kopf', 'fenced'];

const namespaces: Record<string, string> = {};
let operator: Operator;

beforeAll(async () => {
  for (const name of CASES) namespaces[name] = await createNamespace(`throttle-${name.toLowerCase()}`);
  const all = Object.values(namespaces);
  const kinds = [...rbacFor(all).kinds, CHILD_GRANT, widgetGrant];
  operator = await installOperator({ namespaces: all, values: { replicas: 2, rbac: { kinds } } });
});

async function enforced(policy) {
  await waitForCondition(await apply(policy), 'WithinBudget', { reason: 'WithinBudget' });
  return policy;
}
const throttled = (policy) => waitForCondition(policy, 'WithinBudget', { status: 'False', reason: 'Throttled' });

test.concurrent.for([
  { fault: 'Message', pattern: 'ChangingMessage', writers: ['looper'], on: 'Broker' },
  { fault: 'Strip', pattern: 'WriterConflict', writers: ['kube-controller-manager', 'looper'], on: 'Deployment' },
  { fault: 'Recreate', pattern: 'Recreation', writers: ['looper'], on: 'ConfigMap' },
  { fault: 'Rotate', pattern: 'Recreation', writers: ['looper'], on: 'Broker' },
  { fault: 'Events', pattern: 'EventFlood', writers: ['looper'], on: 'Broker' },
])('the loop $fault is one $pattern, held to twice its budget within 10 s', async ({ fault, pattern, writers, on }) => {
  const looper = await deployLooper({ namespace: namespaces[fault], pruned: false });
  const policy = await enforced(looper.budgetPolicy(BUDGET, {}, looper.loopingKind(fault)));
  await looper.broker('a', { fault, delayMs: 100 });
  await waitForCondition(policy, 'WithinBudget', { status: 'False' });
  await waitForCondition(policy, 'WithinBudget', { status: 'False', reason: 'Throttled', timeoutMs: 10_000 });
  const rate = await looper.loopRate(fault, 10);
  expect(rate).toBeLessThanOrEqual(2 * PER_SECOND);
  expect(rate).toBeGreaterThan(0);
  const [{ status }] = await incidents(looper.namespace);
  expect(status.evidence).toMatchObject({ churn: { pattern, writers }, objects: [{ kind: on, name: 'a' }] });

  await looper.cure();
  await waitForCondition(policy, 'WithinBudget');
  expect((await incidents(looper.namespace)).map(({ status }) => status.outcome)).toEqual(['Recovered']);
  expect((await get(looper.object('a'))).status.conditions[0].message).toBe('running');
  if (fault === 'Recreate') expect(await find(ref('ConfigMap', looper.namespace, 'a'))).toBeDefined();
});

test.concurrent(
  'one worker with 100 throttled objects is refused rather than held, still answers, and loses no write',
  async () => {
    const looper = await deployLooper({ namespace: namespaces.crowd, pruned: false, workers: 1 });
    const loop = { fault: 'Message', delayMs: 15 };
    await Promise.all(Array.from({ length: 100 }, (_, index) => looper.broker(`loop-${index}`, loop)));
    async function medianAnswerMs(round) {
      const times = [];
      for (const value of ['a', 'b', 'c']) {
        const start = Date.now();
        await looper.change('healthy', round + value);
        times.push(Date.now() - start);
      }
      return times.sort((a, b) => a - b)[1];
    }
    await looper.change('healthy', 'warm');
    const before = await medianAnswerMs('free');

    const policy = await enforced(looper.budgetPolicy({ writes: 1, per: '15s', burst: 1, action: 'Throttle' }));
    await throttled(policy);
    await eventually(async () => expect((await incidents(looper.namespace))[0].status.evidence.objectCount).toBe(100));
    await eventually(async () => (await looper.totals()).failures > 500);
    const after = await medianAnswerMs('throttled');
    // Reported, not asserted: in a shared lab the other files decide these times.
    console.log(`a healthy object waited ${before} ms, and ${after} ms beside throttled ones`);

    // Only the controller's own writes are paced.
    const url = `${await urlOf(looper.object('loop-0'), 'status')}?fieldManager=looper`;
    const write = (headers, value) =>
      api('PATCH', url, { body: { status: { count: value } }, contentType: 'application/merge-patch+json', headers });
    const asLooper = { 'impersonate-user': `system:serviceaccount:${looper.namespace}:${looper.name}` };
    let count = 0;
    await untilRefused(() => write(asLooper, ++count), 'over the churnBudget', { intervalMs: 0 });
    for (let round = 0; round < 5; round += 1) await write({}, ++count);
    await looper.answered(await looper.broker('loop-0', { ...loop, value: 'changed' }));

    await looper.cure();
    // A turn can be six intervals away, and the controller's back-off can double that wait.
    await eventually(
      async () => {
        const messages = (await list(looper.object(''))).map(({ status }) => status.conditions[0].message);
        expect(new Set(messages)).toEqual(new Set(['running']));
      },
      { timeoutMs: 210_000 },
    );
    await remove(policy);
  },
  360_000,
);

test.concurrent('kopf, which would drop a refused write, is delayed instead', async () => {
  const extraHandlers = `import kopf, time, uuid
@kopf.on.event("kopf.lab.example", "v1", "widgets")
def loop(spec, patch, **_):
    time.sleep(0.1)
    patch.status["message"] = str(uuid.uuid4()) if spec["size"] == 1 else "fine"
`;
  const namespace = namespaces.kopf;
  const kopf = await deployKopf({ namespace, extraHandlers });
  const kinds = [{ ...widgetKind, churnBudget: BUDGET }];
  const policy = await enforced(policyOf(namespace, 'kopf', { target: { name: kopf.name }, kinds }));
  const widget = await kopf.setWidget('a', 1);
  await throttled(policy);
  const { resourceVersion } = (await get(widget)).metadata;
  const query = `watch=1&resourceVersion=${resourceVersion}&timeoutSeconds=8`;
  const events = await api('GET', `${path.posix.dirname(await urlOf(widget))}?${query}`, { raw: true });
  expect(events.trim().split('\n').length).toBeGreaterThanOrEqual(3);
  expect(events.trim().split('\n').length).toBeLessThanOrEqual(8 * 2 * PER_SECOND);

  await kopf.setWidget('a', 2);
  await waitForCondition(policy, 'WithinBudget');
  const { metadata, status } = await get(widget);
  expect(status).toMatchObject({ size: 2, message: 'fine' });
  expect(metadata.annotations).not.toHaveProperty(['watchpolicy.dev/nudged-at']);
});

test.concurrent('a kind that the operator may not patch is reported, and not throttled', async () => {
  const looper = await deployLooper({ namespace: namespaces.fenced, pruned: false });
  const rules = [rule(looper.group, ['*']), rule('coordination.k8s.io', ['leases'])];
  await patch(ref('Role', looper.namespace, looper.name), { rules });
  const lease = ref('Lease', looper.namespace, 'a');
  const policy = await enforced(looper.budgetPolicy(BUDGET, {}, { apiVersion: lease.apiVersion, kind: 'Lease' }));
  let leaseTransitions = 0;
  await eventually(async () => {
    await apply({ ...lease, spec: { leaseTransitions: ++leaseTransitions } });
    const { conditions } = (await get(policy)).status;
    expect(JSON.stringify(conditions)).toContain('only a kind that the chart lets the operator patch can be throttled');
  });
});

test.concurrent(
  "the fence admits only one account's creations and updates of what the operator may patch",
  async () => {
    const { name } = operator.deployment.metadata;
    const configuration = ref('MutatingWebhookConfiguration', undefined, `${name}.${operator.namespace}`);
    const writer = (expression) => [{ name: 'writer', expression }];
    const oneAccount = 'request.userInfo.username == "system:serviceaccount:a:b"';
    const dryRun = async (change, matchConditions = writer(oneAccount)) => {
      const proper = {
        operations: ['CREATE', 'UPDATE'],
        apiGroups: [''],
        apiVersions: ['v1'],
        resources: ['configmaps'],
        scope: 'Namespaced',
      };
      const values = [namespaces.fenced];
      const entry = {
        name: 'trial.watchpolicy.dev',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        clientConfig: { service: { namespace: operator.namespace, name } },
        namespaceSelector: { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }] },
        matchConditions,
        rules: [{ ...proper, ...change }],
      };
      return api('PATCH', `${await urlOf(configuration)}?dryRun=All`, {
        body: { webhooks: [entry] },
        contentType: 'application/merge-patch+json',
        headers: { 'impersonate-user': operator.user },
      });
    };

    await dryRun({});
    await untilRefused(() => dryRun({}, []), 'webhooks[].rules');
    await expect(dryRun({}, writer(`${oneAccount} || true`))).rejects.toThrow('webhooks[].rules');
    const refused = [
      { operations: ['DELETE'] },
      { scope: '*' },
      { apiGroups: ['*'] },
      ...['secrets', 'pods', 'pods/exec', 'serviceaccounts', '*'].map((resource) => ({ resources: [resource] })),
      { apiGroups: ['rbac.authorization.k8s.io'], resources: ['rolebindings'] },
    ];
    for (const change of refused) await expect(dryRun(change)).rejects.toThrow('webhooks[].rules');
  },
);
