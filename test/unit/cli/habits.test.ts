import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { withClusterFlags, withOutputFlag } from '../../../operator/cli/flags.ts';
import { createProgram } from '../../../operator/cli/program.ts';
import { parseDocuments } from '../../../operator/platform/input/documents.ts';
import { attempt, repoRoot } from '../../support/process.ts';
import { POLICY, deploymentWith } from '../commands/manifests/samples.ts';
import { runCli } from './run-cli.ts';
import manifest from '../../../package.json' with { type: 'json' };

const files = { 'policy.yaml': POLICY };

function withSubcommands(command: Command): Command[] {
  const visible = command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== 'help');
  return [command, ...visible.flatMap(withSubcommands)];
}

test.for(withSubcommands(createProgram('watchpolicy')).map((command) => [command.name(), command] as const))(
  'the help of %s has examples',
  ([, command]) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toContain('Examples:');
  },
);

test.for(['-n shop -o json', '-nshop -ojson', '-n=shop -o=json', '--namespace=shop --output json'])(
  'takes %s as kubectl does',
  (line) => {
    const command = withOutputFlag(withClusterFlags(new Command())).parse([...line.split(' '), '-A', '--context=c'], {
      from: 'user',
    });
    expect(command.opts()).toEqual({ namespace: 'shop', output: 'json', allNamespaces: true, context: 'c' });
  },
);

describe.concurrent('exit codes and messages', () => {
  test('an old Node is named as the cause', async () => {
    const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'24.16.0'})`;
    const args = ['--import', pretend, `${repoRoot}/operator/main.ts`, 'validate', '-'];
    expect(await attempt(process.execPath, args, { input: POLICY })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('26 or newer is needed, and this is 24.16.0'),
    });
  });

  test('--version', async () => {
    expect(await runCli(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
  });

  test.for([
    ['valdate', 'Did you mean validate?'],
    ['check', "required option '-p, --policy <file>'"],
    ['validate policy.yaml -o xml', 'Allowed choices are json, yaml'],
    ['render --policy absent.yaml', 'error: absent.yaml: no such file or directory'],
  ])('"%s" exits 2 without a stack trace', async ([line = '', message = '']) => {
    const { code, stdout, stderr } = await runCli(line.split(' '), files);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test.for(['json', 'yaml'])('check -o %s exits 1 with data for scripts', async (format) => {
    const { code, stdout } = await runCli(['check', '-p', 'policy.yaml', '-o', format], files, deploymentWith());
    expect(code).toBe(1);
    const expectations = [{ name: '--sync-period', expected: '1m', found: [], met: false }];
    expect(parseDocuments(stdout, '')[0]?.value).toMatchObject({ ok: false, results: [{ expectations }] });
  });

  test('render prints nothing for a policy that matches nothing, unless that is allowed', async () => {
    const input = 'kind: Secret\n';
    expect(await runCli(['render', '-p', 'policy.yaml'], files, input)).toMatchObject({ code: 1, stdout: '' });
    expect(await runCli(['render', '-p', 'policy.yaml', '--allow-unmatched'], files, input)).toMatchObject({
      code: 0,
      stdout: input,
    });
  });

  test('the offline commands never load the Kubernetes client', async () => {
    const args = [
      'operator/main.ts',
      'render',
      '--policy=test/fixtures/charts/widget-package/policy.yaml',
      '--allow-unmatched',
    ];
    const { code, stderr } = await attempt(process.execPath, args, { cwd: repoRoot, env: { NODE_DEBUG: 'esm' } });
    expect(code).toBe(0);
    expect(stderr).toContain('node_modules/js-yaml');
    expect(stderr.match(/node_modules\/(@kubernetes|pino|@prometheus-io)/)?.[0]).toBeUndefined();
  });
});
