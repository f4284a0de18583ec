import { spawn } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { describe, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { scratchDir } from '../lab/oci.ts';
import { crdFor, groupOf, rule } from '../support/controllers-target.ts';
import { deployPuppet } from '../support/controllers.ts';
import { doctor, nextSecond, person } from '../support/doctor.ts';
import {
  apply,
  attempt,
  cli,
  createNamespace,
  deployment,
  eventually,
  get,
  helm,
  helm3,
  installCrds,
} from '../support/index.ts';
import { installOperator, onCleanup, patch, policy, ref, remove, repoRoot } from '../support/index.ts';

const classes = ({ problems }) => problems.map((problem) => problem.class);

describe.concurrent('doctor', () => {
  test.for([
    ['Helm 3', helm3],
    ['Helm 4', helm],
  ])('finds the CRD that an upgrade with %s left behind, and prints the right one', async ([, program], { expect }) => {
    const namespace = await createNamespace('stale');
    await using chart = await scratchDir();
    await fs.mkdir(path.join(chart.path, 'crds'));
    await fs.writeFile(path.join(chart.path, 'Chart.yaml'), 'apiVersion: v2\nname: any\nversion: 1.0.0\n');
    const crdWith = (...fields) => {
      const crd = crdFor(groupOf(namespace), 'Widget');
      const properties = Object.fromEntries(fields.map((field) => [field, { type: 'string' }]));
      crd.spec.versions[0].schema.openAPIV3Schema.properties.status = { type: 'object', properties };
      return crd;
    };
    const release = async (crd) => {
      await fs.writeFile(path.join(chart.path, 'crds/widget.yaml'), stringify(crd));
      await program('upgrade', '--install', 'any', chart.path, '-n', namespace);
    };
    onCleanup(() => remove(crdWith()));
    await release(crdWith('old'));
    await release(crdWith('old', 'added'));

    const stale = await doctor('-n', namespace);
    const { stdout } = await cli(['doctor', '-n', namespace, '--print-crds']);
    const applied = await attempt('kubectl', ['apply', '--server-side', '--force-conflicts', '-f', '-'], {
      input: stdout,
    });

    const evidence = [`widgets.${groupOf(namespace)} lacks status.added`];
    expect(stale).toMatchObject({ code: 1, problems: [{ class: 'StaleCrd', subject: 'Helm release any', evidence }] });
    expect(applied.code, applied.stderr).toBe(0);
    expect(await doctor('-n', namespace)).toMatchObject({ code: 0, problems: [] });
  });

  test('finds an abandoned Lease, and not one that is renewed by a wrong clock', async ({ expect }) => {
    const [lost, skewed] = await Promise.all([createNamespace('lost'), createNamespace('skewed')]);
    const [puppet] = await Promise.all([
      deployPuppet({ namespace: lost, lease: { seconds: 5 } }),
      deployPuppet({ namespace: skewed, lease: { seconds: 5, skewSeconds: -3600 } }),
    ]);
    await puppet.change('a', 'first');
    await eventually(async () => {
      const { spec } = await get(ref('Lease', lost, puppet.name));
      return spec.renewTime !== spec.acquireTime;
    });
    await puppet.set({ abandonLease: 'silently' });

    const reports = await Promise.all([lost, skewed].map((namespace) => doctor('-n', namespace, '--sample', '15s')));

    expect(reports.map(classes)).toEqual([['Leaderless'], []]);
  });

  test('with partial rights it reports what it could and could not see', async ({ expect }) => {
    const namespace = await createNamespace('partial');
    const puppet = await deployPuppet({ namespace });
    await puppet.change('a', 'first');
    await puppet.set({ deaf: true });
    await nextSecond();
    await puppet.put('a', { value: 'second' });
    const read = ['get', 'list', 'watch'];
    const rules = [rule('apps', ['*'], read), rule('', ['pods'], read), rule(puppet.group, ['*'], read)];
    const [reader, stranger] = await Promise.all([
      person({ namespace, name: 'reader', rules }),
      person({ namespace, name: 'stranger', rules: [] }),
    ]);

    const report = await doctor(...reader.flags, '--sample', '3s', '--patience', '2s');

    expect(classes(report)).toEqual(['DeadWatch']);
    expect(report.notSeen).toEqual(
      expect.arrayContaining([`logs in ${namespace}: forbidden`, 'deployments.apps in all namespaces: forbidden']),
    );
    expect(await doctor(...stranger.flags)).toMatchObject({ code: 2, problems: [] });
  });

  test('names a version with a known fault, and a hung worker that only metrics show', async ({ expect }) => {
    const namespace = await createNamespace('known');
    const ports = [{ name: 'metrics', containerPort: 8080 }];
    const puppet = await deployPuppet({ namespace, kinds: [{ kind: 'Widget', signal: 'none' }], container: { ports } });
    await puppet.put('a', { hang: true });
    await apply(
      deployment({
        namespace,
        name: 'capi',
        replicas: 0,
        image: 'localhost/capi-operator/cluster-api-operator:v0.19.0',
      }),
    );

    const { stdout, code } = await cli(['doctor', '-n', namespace, '--sample', '3s', '--patience', '1s']);

    expect(stdout).toMatch(
      /1\. WARNING StuckWorker: Deployment\/puppet.*2\. WARNING KnownIssue: Deployment\/capi.*--sync-period=1m/s,
    );
    expect(code).toBe(1);
  });

  test('a mistyped namespace is an error, not a clean bill of health', async ({ expect }) => {
    expect(await cli(['doctor', '-n', 'no-such-place'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not found'),
    });
  });
});

describe.concurrent('suggest', () => {
  test('names the grant that the operator lacks, and draws the budget from the writes that it saw', async ({
    expect,
  }) => {
    const namespace = await createNamespace('suggest');
    const [puppet] = await Promise.all([
      deployPuppet({ namespace, kinds: [{ kind: 'Widget', heartbeatMs: 500 }] }),
      installOperator({ namespaces: [namespace] }),
    ]);
    await puppet.change('a', 'first');

    const { stdout, stderr } = await cli(['suggest', 'puppet', '-n', namespace, '--sample', '6s']);

    const grant = `{apiGroup: "${puppet.group}", resources: [widgets]}`;
    expect([stdout, stderr]).toEqual([expect.stringContaining(grant), expect.stringContaining(grant)]);
    expect(parse(stdout).spec.kinds[0].churnBudget.writes).toBeGreaterThan(60);
    expect(await cli(['validate', '-'], { input: stdout })).toMatchObject({ code: 0 });
    expect((await cli(['suggest', 'pupet', '-n', namespace])).stderr).toContain('did you mean "puppet"');
    const named = await cli([
      'suggest',
      'puppet',
      '-n',
      namespace,
      '--kind',
      'configmaps',
      '--sample',
      '1s',
      '-o',
      'json',
    ]);
    expect(JSON.parse(named.stdout).spec.kinds).toMatchObject([{ apiVersion: 'v1', kind: 'ConfigMap' }]);
  });
});

describe.concurrent('status', () => {
  test('shows the held action, a timeline, and each change with --watch', async ({ expect, onTestFinished }) => {
    await installCrds();
    const namespace = await createNamespace('status');
    const written = await apply(
      policy(namespace, 'mine', { target: { name: 'app' }, kinds: [{ apiVersion: 'a.b/v1', kind: 'C' }] }),
    );
    const time = '2026-01-01T00:00:00Z';
    const stalled = { type: 'Responsive', status: 'False', reason: 'DeadWatch', message: 'No answer.' };
    const status = {
      observedGeneration: 1,
      conditions: [{ ...stalled, observedGeneration: 1, lastTransitionTime: time }],
      nextAction: { action: 'Restart', gate: 'Cooldown', message: 'Until 00:10.' },
    };
    await patch(written, { status }, { subresource: 'status' });
    const watcher = spawn(process.execPath, [path.join(repoRoot, 'operator/main.ts'), 'status', '-n', namespace, '-w']);
    onTestFinished(() => void watcher.kill());
    let watched = '';
    watcher.stdout.on('data', (chunk) => (watched += chunk));
    await eventually(() => expect(watched).toMatch(/Next: Restart, held by Cooldown.*No incident is open/s));

    await apply({
      ...ref('WatchIncident', namespace, 'mine-1'),
      spec: { class: 'DeadWatch', policy: 'mine', target: { kind: 'Deployment', name: 'app' }, startedAt: time },
      status: {
        outcome: 'Open',
        summary: 'Deaf.\u001b[2J',
        actions: [{ time: '2026-01-01T00:01:05Z', action: 'Restart', message: 'Evicted app-1.' }],
      },
    });

    await eventually(() => expect(watched).toMatch(/Open incidents\n.*mine-1 +DeadWatch/));
    const timeline = await cli(['status', 'incident/mine-1', '-n', namespace]);
    expect(timeline).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Deaf\.\n.*\+0s +Found.*\+1m5s +Restart +Evicted app-1/s),
    });
    expect((await cli(['status', 'mine', '-n', namespace])).stdout).toMatch(
      /Responsive=False \(DeadWatch\): No answer/,
    );
    expect(await cli(['status', 'mien', '-n', namespace])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"mine"'),
    });
  });
});
