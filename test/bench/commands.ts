// The commands that read a cluster, beside what kubectl or the API server needs for the same data.
import assert from 'node:assert/strict';
import path from 'node:path';
import { attempt, kubectl, labDir, repoRoot } from '../support/index.ts';
import type { EstateSize } from './estate.ts';
import { fleetOf, sizeOf } from './fleet.ts';
import { ratio, seconds, timed, type Part } from './report.ts';

const SAMPLE_SECONDS = 5;
const READS = {
  'status -A': 'watchpolicies,watchincidents',
  'rbac -A': 'watchpolicies,deployments,clusterroles',
  'suggest -A --sample=1s':
    'deployments,pods,roles,rolebindings,clusterroles,clusterrolebindings,customresourcedefinitions',
};

function timeCommand(command: string): Promise<number> {
  const env = { KUBECONFIG: path.join(labDir(), 'kubeconfig') };
  return timed(async () => {
    const { code, stderr } = await attempt(path.join(repoRoot, 'dist/watchpolicy'), command.split(' '), { env });
    assert(code <= 1, stderr);
  });
}

export const commands =
  (size: EstateSize): Part =>
  async (bench) => {
    const fleet = await fleetOf(bench, size);
    for (const [command, kinds] of Object.entries(READS)) {
      const baseline = await timed(() => kubectl('get', kinds, '-A', '-o', 'json'));
      bench.report({
        measure: `\`${command}\`, ${sizeOf(fleet)}`,
        ...ratio(await timeCommand(command), ['`kubectl get` of what it reads', baseline], seconds),
      });
    }
    const { ours, list } = await fleet.population.besideList(() =>
      timeCommand(`doctor -A --sample=${SAMPLE_SECONDS}s`),
    );
    bench.report({
      measure: `\`doctor -A\` less its sample, ${sizeOf(fleet)}`,
      ...ratio(ours - SAMPLE_SECONDS, ["the server's list", list], seconds, size === 'large' ? 1.5 : undefined),
    });
  };
