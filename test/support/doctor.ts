import assert from 'node:assert/strict';
import fs from 'node:fs/promises';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { onCleanup } from './cleanup.ts';
import { cli, kubectl } from './commands.ts';
import { applyAll } from './objects.ts';
import { labDir } from './process.ts';
import { eventually } from './wait.ts';
import { serviceAccount, type ServiceAccountOptions } from './workloads.ts';

export const EVERYTHING = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

/** Field managers' times are in whole seconds, so only steps a second apart have an order. */
export async function nextSecond(): Promise<void> {
  const since = Date.now();
  await eventually(() => Date.now() > since + 1000);
}

/** A user of the command line, with a name of their own in the audit log. */
export async function person(options: ServiceAccountOptions): Promise<{ user: string; flags: string[] }> {
  const { namespace, name } = options;
  await applyAll(serviceAccount(options));
  const token = (await kubectl('create', 'token', '-n', namespace, name)).trim();
  const config = parse(await fs.readFile(path.join(labDir(), 'kubeconfig'), 'utf8'));
  config.users[0].user = { token };
  config.contexts[0].context.namespace = namespace;
  const file = path.join(labDir(), `kubeconfig-${namespace}-${name}`);
  await fs.writeFile(file, stringify(config));
  onCleanup(() => fs.rm(file));
  return { user: `system:serviceaccount:${namespace}:${name}`, flags: ['--kubeconfig', file] };
}

/** Runs `doctor -o json`. */
export async function doctor(
  ...flags: string[]
): Promise<{ code: number; problems: any[]; controllers: any[]; notSeen: string[] }> {
  const { code, stdout, stderr } = await cli(['doctor', '-o', 'json', ...flags]);
  assert(stdout, stderr);
  return { code, ...JSON.parse(stdout) };
}
