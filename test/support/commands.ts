import path from 'node:path';
import { attempt, labDir, repoRoot, run, type Outcome, type RunOptions } from './process.ts';

function inLab(program: string): (...args: string[]) => Promise<string> {
  return (...args) => run(program, args, { env: { KUBECONFIG: path.join(labDir(), 'kubeconfig') } });
}

export const kubectl = inLab('kubectl');
export const helm = inLab('helm');
export const helm3 = inLab('helm3');

/** Runs `watchpolicy` from source, as the lab's administrator. */
export function cli(args: string[], options: RunOptions = {}): Promise<Outcome> {
  const env = { KUBECONFIG: path.join(labDir(), 'kubeconfig'), ...options.env };
  return attempt(process.execPath, [path.join(repoRoot, 'operator/main.ts'), ...args], { ...options, env });
}

/** Crashes or starts a part of the cluster. Only for test/faults/, whose files have the lab to themselves. */
export async function component(
  action: 'stop' | 'start' | 'restart',
  name: 'etcd' | 'apiserver' | 'controller-manager' | 'scheduler' | 'kubelet',
): Promise<void> {
  await run(path.join(repoRoot, 'test/lab/cluster.sh'), [action, name]);
}
