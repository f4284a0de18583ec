import { expect, test } from 'vitest';
import { deployKopf, widgetGrant, widgetKind } from '../controllers/kopf/index.ts';
import { deafWatch } from '../demo/deaf-watch.ts';
import {
  apply,
  auditMark,
  auditSince,
  consistently,
  createNamespace,
  eventually,
  evictionsSince,
  find,
  incidents,
  installOperator,
  kubectl,
  policy,
  remove,
  rolledOut,
  waitForCondition,
} from '../support/index.ts';

test.concurrent('a deaf kopf is restarted once, and misses nothing once it is tuned', async () => {
  const namespace = await createNamespace('kopf-deaf');
  const mark = auditMark();
  const operator = await installOperator({ namespaces: [namespace], values: { rbac: { kinds: [widgetGrant] } } });
  await deafWatch.play(namespace, { step: () => {}, result: () => {} });

  // It did all that as a pod without root, under the chart's own RBAC.
  const [{ metadata }] = await operator.pods();
  expect(await kubectl('exec', '--namespace', metadata.namespace, metadata.name, '--', 'id', '-u')).toBe('65532\n');
  const requests = await auditSince(mark, ({ user }) => user.username === operator.user);
  expect(requests.some(({ objectRef }) => objectRef?.subresource === 'eviction')).toBe(true);
  const refused = requests.filter(({ responseStatus }) => responseStatus?.code === 403);
  expect(refused.map(({ verb, requestURI }) => `${verb} ${requestURI}`)).toEqual([]);
});

// It has an operator of its own, because it restarts it.
test.concurrent("an object that kopf's filters exclude causes at most one restart, ever", async () => {
  const namespace = await createNamespace('kopf-filter');
  const [operator, kopf] = await Promise.all([
    installOperator({ namespaces: [namespace], values: { rbac: { kinds: [widgetGrant] } } }),
    deployKopf({ namespace }),
  ]);
  // The budget is so loose that only the rule under test can hold a second restart.
  const eager = policy(namespace, 'eager', {
    target: { name: kopf.name },
    kinds: [{ ...widgetKind, timeouts: { reconcile: '3s', list: '5s' } }],
    restart: { maxRestarts: 10, per: '1h', cooldown: '1s' },
  });
  const mark = auditMark();
  const restartedAtMostOnce = async () => expect((await evictionsSince(mark, namespace)).length).toBeLessThanOrEqual(1);

  const wanted = await kopf.setWidget('wanted', 1);
  await eventually(() => kopf.isHandled(wanted));
  await waitForCondition(await apply(eager), 'Ready');
  const excluded = await kopf.setWidget('excluded', 1, { ignored: 'true' });
  await eventually(async () => (await incidents(namespace)).some(({ status }) => status && status.outcome !== 'Open'));
  await rolledOut(kopf.deployment);
  await restartedAtMostOnce();

  // Neither a new policy, lost incidents, a new operator pod nor a further change makes it count again.
  await remove(eager);
  await eventually(async () => !(await find(eager)));
  await Promise.all([...(await incidents(namespace)), ...(await operator.pods())].map(remove));
  await waitForCondition(await apply(eager), 'Ready');
  await kopf.setWidget('excluded', 2, { ignored: 'true' });
  await consistently(restartedAtMostOnce, 15_000, 1000);
  expect(await kopf.isHandled(excluded)).toBe(false);
});
