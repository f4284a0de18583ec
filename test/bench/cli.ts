// Times validate, render and check beside `helm template` of our chart. Needs no cluster.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { repoRoot, run } from '../support/process.ts';

const SIZES = [1, 500, 5000];
const POLICY = join(repoRoot, 'policies/charts/cluster-api-operator/policy.yaml');
const TARGET = 'capi-operator-cluster-api-operator';

export interface CliTiming {
  command: string;
  documents: number;
  /** The median wall time of the whole process. */
  ms: number;
}

export interface CliTimings {
  helmTemplateMs: number;
  /** Node running an empty program: the floor for every command. */
  bareNodeMs: number;
  commands: CliTiming[];
}

async function medianMs(runs: number, program: string, args: string[]): Promise<number> {
  const times: number[] = [];
  for (let index = 0; index < runs; index++) {
    const start = performance.now();
    await run(program, args);
    times.push(performance.now() - start);
  }
  return Math.round(times.toSorted((a, b) => a - b)[Math.floor(runs / 2)] ?? NaN);
}

/** A Deployment of about 1.5 KB. */
function deployment(name: string): string {
  const variables = Array.from(
    { length: 20 },
    (_, index) => `            - name: SETTING_${index}\n              value: "${index}"\n`,
  );
  return `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ${name}, namespace: capi-operator-system}
spec:
  template:
    spec:
      containers:
        - name: manager
          image: localhost/cluster-api-operator:v0.19.0
          args: [--leader-elect]
          env:
${variables.join('')}`;
}

/** Times the bundle at `watchpolicy`, by default the one that `make build` writes. */
export async function timeOfflineCommands(watchpolicy = join(repoRoot, 'dist/watchpolicy')): Promise<CliTimings> {
  const folder = mkdtempSync(join(tmpdir(), 'cli-bench-'));
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  try {
    const commands: CliTiming[] = [];
    for (const documents of SIZES) {
      const names = Array.from({ length: documents }, (_, index) => (index === 0 ? TARGET : `other-${index}`));
      const untuned = write('untuned.yaml', names.map(deployment).join(''));
      const render = ['render', `--policy=${POLICY}`, untuned];
      const tuned = write('tuned.yaml', await run(watchpolicy, render));
      const policies = write('policies.yaml', `---\n${readFileSync(POLICY, 'utf8')}`.repeat(documents));
      for (const args of [['validate', policies], render, ['check', `--policy=${POLICY}`, tuned]]) {
        commands.push({
          command: args[0] ?? '',
          documents,
          ms: await medianMs(documents === 1 ? 11 : 3, watchpolicy, args),
        });
      }
    }
    const helmTemplateMs = await medianMs(11, 'helm', ['template', 'watchpolicy', join(repoRoot, 'chart')]);
    return { helmTemplateMs, bareNodeMs: await medianMs(11, process.execPath, ['--eval', '']), commands };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) {
  const { commands, ...baselines } = await timeOfflineCommands(process.argv[2]);
  console.table(commands);
  console.log(baselines);
}
