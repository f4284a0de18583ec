// Memory and CPU for one large kind, beside the stock caches of client-node and controller-runtime on the same events.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { goProgram } from '../support/controllers-frameworks.ts';
import { apply, createNamespace, incidents, labDir, onCleanup, remove, waitForCondition } from '../support/index.ts';
import { KIND, type Size } from './objects.ts';
import { Population } from './population.ts';
import { count, mib, type Bench } from './report.ts';
import { addTarget, CHURN, installFor, STALLS } from './targets.ts';
import { cpuPerEvent, Usage } from './usage.ts';

const SYNC_TIMEOUT_MS = 300_000;

interface Case {
  size: Size;
  objects: number;
  events: number;
  perSecond: number;
  /** Whether the memory target is stated for this case. */
  judgeMemory?: boolean;
}

interface Contender {
  usage: Usage;
  stop(): unknown;
}

async function startCache(program: string, args: string[]): Promise<Contender> {
  const env = { ...process.env, KUBECONFIG: path.join(labDir(), 'kubeconfig') };
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const stop = (): unknown => child.kill('SIGKILL');
  onCleanup(stop);
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  assert(child.exitCode === null && child.pid, `${program} ${args.join(' ')} ended before its cache was full`);
  return { usage: new Usage(child.pid), stop };
}

async function startOperator(
  population: Population,
  namespace: string,
  name: string,
  fields: object,
): Promise<Contender> {
  const [release] = await Promise.all([installFor(population), addTarget(namespace, name, population)]);
  const policy = await apply(release.policy(namespace, name, fields));
  const conditions = ['Ready', 'WithinBudget', ...('timeouts' in fields ? ['Responsive'] : [])];
  const healthy = () =>
    Promise.all(conditions.map((type) => waitForCondition(policy, type, { timeoutMs: SYNC_TIMEOUT_MS })));
  await healthy();
  const stop = async (): Promise<void> => {
    await healthy();
    await remove(policy);
    await release.uninstall();
  };
  return { usage: Usage.of(release), stop };
}

async function measure({ report }: Bench, { size, objects, events, perSecond, judgeMemory }: Case): Promise<void> {
  const [namespace, population] = await Promise.all([createNamespace('bench'), Population.install(size)]);
  await population.add([namespace], Math.ceil(objects));
  const goArgs = [
    '--role=cache',
    `--api-version=${population.kind.apiVersion}`,
    `--kind=${KIND}`,
    '--metrics-bind-address=0',
  ];
  const contenders = await Promise.all([
    startOperator(population, namespace, 'full', { ...STALLS, ...CHURN }),
    startOperator(population, namespace, 'churn-only', CHURN),
    startCache(process.execPath, [
      path.join(import.meta.dirname, 'informer.ts'),
      population.group,
      `${KIND.toLowerCase()}s`,
    ]),
    goProgram().then((program) => startCache(program, goArgs)),
  ]);
  const usages = contenders.map(({ usage }) => usage);
  // Lets the compilers settle.
  await population.stream(events / 2, perSecond);
  const [full = NaN, slim = NaN, informer = NaN] = await cpuPerEvent(usages, events, () =>
    population.stream(events, perSecond),
  );
  const [ours = NaN, , node = NaN, go = NaN] = usages.map(({ peakMiB }) => peakMiB);
  assert.deepEqual(await incidents(namespace), []);
  await Promise.all(contenders.map((contender) => contender.stop()));

  const what = `${count(objects)} objects of ${(population.objectBytes / 1000).toFixed(1)} KB`;
  const ratio = (cost: number): string => `${count(cost)} µs (${(cost / informer).toFixed(2)}×)`;
  report({
    measure: `Peak memory, ${what}`,
    ours: mib(ours),
    baseline: `client-node ${mib(node)}; controller-runtime ${mib(go)}`,
    target: judgeMemory ? { text: 'a fifth; a half', met: ours <= node / 5 && ours <= go / 2 } : undefined,
  });
  report({
    measure: `CPU per event, ${what}`,
    ours: `${ratio(full)}; churn budget alone ${ratio(slim)}`,
    baseline: `client-node ${count(informer)} µs`,
    target: size === 'typical' ? { text: '1.0×', met: full <= informer } : undefined,
  });
}

export async function footprint(bench: Bench): Promise<void> {
  const load = { size: 'typical', events: 6000, perSecond: 400 } as const;
  await measure(bench, { ...load, objects: 2000 * bench.scale });
  await measure(bench, { ...load, objects: 20_000 * bench.scale, judgeMemory: bench.scale === 1 });
}

export async function objectSizes(bench: Bench): Promise<void> {
  await measure(bench, { size: 'tiny', objects: 20_000 * bench.scale, events: 6000, perSecond: 600 });
  await measure(bench, { size: 'huge', objects: 200 * bench.scale, events: 80, perSecond: 10 });
}
