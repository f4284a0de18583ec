import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { serveHealth } from '../../../../operator/platform/telemetry/health.ts';
import { Metrics } from '../../../../operator/platform/telemetry/metrics.ts';

const policy: any = { metadata: { namespace: 'shop', name: 'orders' } };
const ready = (status: string, reason: string): any => ({ conditions: [{ type: 'Ready', status, reason }] });
const lines = (text: string, start: string) => text.split('\n').filter((line) => line.startsWith(start));

test("a policy's new state replaces its last", async () => {
  const metrics = new Metrics();
  metrics.policyStatus(policy, { ...ready('False', 'Forbidden'), nextAction: { action: 'Restart', gate: 'Budget' } });
  expect(lines(await metrics.registry.metrics(), 'watchpolicy_action_held')).toHaveLength(1);
  metrics.policyStatus(policy, ready('True', 'Watching'));
  const text = await metrics.registry.metrics();
  expect(lines(text, 'watchpolicy_action_held')).toEqual([]);
  expect(lines(text, 'watchpolicy_policy_condition')).toEqual([
    'watchpolicy_policy_condition{policy_namespace="shop",policy="orders",condition="Ready",status="True",reason="Watching"} 1',
  ]);
});

test('counters start at 0, and a removed policy leaves no series', async () => {
  const metrics = new Metrics();
  metrics.policyStatus(policy, ready('True', 'Watching'));
  expect(await metrics.registry.metrics()).toContain('action="Restart"} 0');
  metrics.actionTaken(policy, 'Restart');
  metrics.actionTaken(policy, 'Probe');
  metrics.incidentOpened(policy, 'DeadWatch');
  metrics.openIncidents(policy, ['DeadWatch', 'DeadWatch']);
  expect(await metrics.registry.metrics()).toContain(
    'open_incidents{policy_namespace="shop",policy="orders",class="DeadWatch"} 2',
  );
  metrics.policyRemoved(policy);
  expect(await metrics.registry.metrics()).not.toContain('orders');
});

test('a former leader reports no open incident', async () => {
  const metrics = new Metrics();
  metrics.openIncidents(policy, ['HotLoop']);
  metrics.leading(false);
  expect(lines(await metrics.registry.metrics(), 'watchpolicy_open_incidents')).toEqual([]);
});

test('the manual lists every metric, and alerts and panels use no other', async () => {
  const read = (path: string) => readFile(new URL(`../../../../${path}`, import.meta.url), 'utf8');
  const exported = lines(await new Metrics().registry.metrics(), '# TYPE').map((line) => line.split(' ')[2]);
  const manual = await read('docs/monitoring.md');
  for (const name of exported) expect(manual).toContain(`\`${name}\``);
  const queries = await Promise.all(
    ['files/alerts', 'files/dashboard', 'templates/alerts'].map((file) => read(`chart/${file}.yaml`)),
  );
  const used = queries.join('').match(/\b(watchpolicy|process)_\w+/g)!;
  for (const name of used) expect(exported).toContain(name.replace(/_(count|bucket)$/, ''));
});

test('the probes answer apart, beside the metrics', async () => {
  const server = await serveHealth({ port: 0, metrics: new Metrics(), live: () => true, ready: () => false });
  const ask = (path: string) => fetch(`http://127.0.0.1:${server.port}${path}`);
  try {
    const answers = await Promise.all(['/healthz', '/readyz?verbose', '/other'].map(ask));
    expect(answers.map(({ status }) => status)).toEqual([200, 503, 404]);
    expect(await (await ask('/metrics')).text()).toMatch(/^process_resident_memory_bytes \d+/m);
  } finally {
    server.close();
  }
});
