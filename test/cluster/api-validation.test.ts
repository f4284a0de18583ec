import fs from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { apply, attempt, create, createNamespace, installCrds, kubectl, policy, repoRoot } from '../support/index.ts';

let namespace: string;
const widget = { apiVersion: 'example.com/v1', kind: 'Widget' };
const valid = { target: { name: 'controller' }, kinds: [widget] };
const withKind = (fields: object) => ({ kinds: [{ ...widget, ...fields }] });

beforeAll(async () => {
  await installCrds();
  namespace = await createNamespace('api');
});

test.each([
  ['spec.target.name', { target: {} }],
  ['spec.target.kind', { target: { name: 'a', kind: 'Pod' } }],
  ['spec.mode', { mode: 'enforce' }],
  ['spec.kinds', { kinds: [] }],
  ['spec.kinds[1]', { kinds: [widget, widget] }],
  ['spec.kinds', { kinds: Array.from({ length: 33 }, (_, index) => ({ ...widget, kind: `Kind${index}` })) }],
  ['spec.kinds[0].timeouts.watch', withKind({ timeouts: { watch: '500ms' } })],
  ['spec.kinds[0].timeouts.list', withKind({ timeouts: { list: 120 } })],
  ['spec.kinds[0].resyncPeriod', withKind({ resyncPeriod: '1d' })],
  ['spec.kinds[0].churnBudget.writes', withKind({ churnBudget: { writes: 0, per: '1m' } })],
  ['spec.kinds[0].progress', withKind({ progress: { signal: 'Heartbeat' } })],
  ['spec.kinds[0].ignoreWhen', withKind({ ignoreWhen: 'x'.repeat(2000) })],
  ['spec.tuning.flags', { tuning: { flags: { 'no-dashes': '1' } } }],
  ['spec.tuning.env', { tuning: { env: { 'A B': '1' } } }],
  ['spec.tuning.knobs.watchTimeout', { tuning: { knobs: { watchTimeout: { flag: '--a', env: 'A' } } } }],
  ['spec.restart.windows[0]', { restart: { windows: [{ start: '03:00', end: '03:00' }] } }],
])('the API server refuses a bad %s by name', async (field, change) => {
  await expect(create(policy(namespace, 'bad', { ...valid, ...change }))).rejects.toThrow(`${field}:`);
});

test('kubectl refuses a misspelt field by name', async () => {
  const input = JSON.stringify(policy(namespace, 'typo', { ...valid, ...withKind({ timeout: { watch: '1m' } }) }));
  const { code, stderr } = await attempt('kubectl', ['apply', '-f', '-'], { input });
  expect(code).toBe(1);
  expect(stderr).toContain('unknown field "spec.kinds[0].timeout"');
});

test('a policy at every limit stays within the cost budget of CEL', async () => {
  const many = <T>(length: number, item: (index: number) => T) => Array.from({ length }, (_, index) => item(index));
  const kinds = many(32, (index) => ({
    ...widget,
    kind: `Kind${index}`,
    selector: { matchExpressions: many(16, (key) => ({ key: `key${key}`, operator: 'In', values: many(64, String) })) },
    timeouts: { watch: '1h30m', list: '2m', reconcile: '5m' },
    churnBudget: { writes: 1, per: '1s', pauseFor: '1m' },
  }));
  const flags = Object.fromEntries(many(32, (index) => [`--${'flag'.repeat(30)}${index}`, 'v'.repeat(1024)]));
  const created = await create(policy(namespace, 'largest', { ...valid, kinds, tuning: { flags } }));
  expect(created.spec.kinds).toHaveLength(32);
});

test('a new policy gets its defaults, and a status that tools read as not yet reconciled', async () => {
  const created = await create(policy(namespace, 'least', { ...valid, restart: {} }));
  expect(created.spec).toMatchObject({
    mode: 'Enforce',
    target: { kind: 'Deployment' },
    restart: { maxRestarts: 3, per: '1h', cooldown: '10m' },
  });
  expect(created.status).toEqual({ observedGeneration: -1 });
  expect(await kubectl('get', 'wp', 'least', '-n', namespace)).toMatch(
    /NAME +TARGET +MODE +READY +TUNED +RESPONSIVE +WITHINBUDGET +AGE\nleast +controller +Enforce/,
  );
});

test('the policies and incidents that 0.1.0 stored are accepted whole', async () => {
  const text = await fs.readFile(`${repoRoot}/test/fixtures/stored/0.1.0/api-objects.yaml`, 'utf8');
  for (const document of parseAllDocuments(text)) {
    const { metadata, ...stored } = document.toJS();
    const object = { ...stored, metadata: { name: metadata.name, namespace } };
    let live = await create(object);
    if (stored.kind === 'WatchPolicy') live = await apply(object, { subresource: 'status' });
    expect(live).toMatchObject(stored);
  }
  expect(await kubectl('get', 'wpi', '-n', namespace)).toMatch(/NAME +CLASS +TARGET +KIND +OUTCOME +AGE\n\S+ +\w+/);
});
