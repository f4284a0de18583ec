// One policy on one large kind: the time to fill its cache, and memory and CPU beside the stock caches.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { goProgram } from '../support/controllers-frameworks.ts';
import { installCrds } from '../support/policies.ts';
import { apply, createNamespace, incidents, labDir, onCleanup, remove, repoRoot } from '../support/index.ts';
import { eventually, find, uniqueName, waitForCondition, type Ref } from '../support/index.ts';
import { estateOf } from './estate.ts';
import { LIST_RATIO, PEAK_MIB } from './fleet-parts.ts';
import { KIND, type Size } from './objects.ts';
import { Population } from './population.ts';
import { count, mib, ratio, seconds, timed, type Bench, type Part } from './report.ts';
import { addTarget, CHURN, installFor, policyFor, STALLS } from './targets.ts';
import { bareNodeMiB, cpuPerEvent, Usage } from './usage.ts';

const SYNC = { timeoutMs: 300_000, intervalMs: 100 };
const EVERYWHERE = { ...STALLS, ...CHURN, namespaces: undefined };

interface Contender {
  usage: Usage;
  stop(signal?: NodeJS.Signals): Promise<unknown>;
}

/** Resolves at the program's first output. */
async function startProgram(program: string, args: string[]): Promise<Contender> {
  const env = { ...process.env, NODE_OPTIONS: '', KUBECONFIG: path.join(labDir(), 'kubeconfig') };
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const ended = once(child, 'exit');
  const stop = (signal: NodeJS.Signals = 'SIGKILL'): Promise<unknown> => {
    child.kill(signal);
    return ended;
  };
  onCleanup(() => stop());
  await Promise.race([once(child.stdout.resume(), 'data'), ended]);
  assert(child.exitCode === null && child.pid, `${program} ${args.join(' ')} ended early`);
  return { usage: new Usage(child.pid), stop };
}

async function targetOfAll(population: Population): Promise<string> {
  const namespace = await createNamespace('bench');
  await addTarget(namespace, 'controller', population, { clusterWide: true });
  return namespace;
}

async function untilJudged(policy: Ref): Promise<void> {
  for (const type of ['Responsive', 'WithinBudget', 'Ready']) await waitForCondition(policy, type, SYNC);
}

const whatIs = ({ objects, objectBytes }: Population): string =>
  `${count(objects.length)} objects of ${(objectBytes / 1000).toFixed(1)} KB`;

/** The operator runs outside the chart here, and so without its heap flags. */
export const fill =
  (size: 'medium' | 'large'): Part =>
  async (bench) => {
    const [{ population }] = await Promise.all([estateOf(bench, size), installCrds()]);
    const [namespace, label] = [await targetOfAll(population), uniqueName('local')];
    const flags = [
      `--namespace=${namespace}`,
      `--policy-selector=bench=${label}`,
      '--http-port=0',
      '--no-cluster-policies',
    ];
    let peakMiB = 0;
    const { ours: filled, list } = await population.besideList(async () => {
      const { usage, stop } = await startProgram(path.join(repoRoot, 'dist/watchpolicy'), ['run', ...flags]);
      await usage.settled();
      const policy = await apply(policyFor(population, label, { namespace, name: 'controller' }, EVERYWHERE));
      const taken = await timed(() => untilJudged(policy));
      await population.stream(4000, 1000);
      peakMiB = Math.max(peakMiB, usage.peakMiB);
      await remove(policy);
      await eventually(async () => !(await find(policy)));
      await stop('SIGTERM');
      return taken;
    });
    bench.report({
      measure: `A new policy to its first verdict, ${whatIs(population)}`,
      ...ratio(filled, ["the server's list", list], seconds, LIST_RATIO),
    });
    bench.report({
      measure: `Peak memory without the chart's heap flags, ${whatIs(population)}`,
      ...ratio(peakMiB, ['bare Node', await bareNodeMiB()], mib),
      target: { text: mib(PEAK_MIB[size]), met: peakMiB <= PEAK_MIB[size] },
    });
  };

async function startOperator(population: Population): Promise<Contender> {
  const [release, namespace] = await Promise.all([installFor(population), targetOfAll(population)]);
  const policy = await apply(release.policy(namespace, 'controller', EVERYWHERE));
  await untilJudged(policy);
  const stop = async (): Promise<void> => {
    await untilJudged(policy);
    assert.deepEqual(await incidents(namespace), []);
    await remove(policy);
    await release.uninstall();
  };
  return { usage: Usage.of(release), stop };
}

interface Load {
  events: number;
  perSecond: number;
  /** Whether the targets are stated for this population. */
  judged?: boolean;
}

async function compare({ report }: Bench, population: Population, { events, perSecond, judged }: Load): Promise<void> {
  const { group, kind } = population;
  const goArgs = ['--role=cache', `--api-version=${kind.apiVersion}`, `--kind=${KIND}`, '--metrics-bind-address=0'];
  const contenders = await Promise.all([
    startOperator(population),
    startProgram(process.execPath, [path.join(import.meta.dirname, 'informer.ts'), group, `${KIND.toLowerCase()}s`]),
    goProgram().then((program) => startProgram(program, goArgs)),
  ]);
  const usages = contenders.map(({ usage }) => usage);
  // Lets the compilers settle.
  await population.stream(3 * events, perSecond);
  const [cost = NaN, informer = NaN] = await cpuPerEvent(usages, events, () => population.stream(events, perSecond));
  const [ours = NaN, node = NaN, go = NaN] = usages.map(({ peakMiB }) => peakMiB);
  await Promise.all(contenders.map((contender) => contender.stop()));
  report({
    measure: `Peak memory, ${whatIs(population)}`,
    ...ratio(ours, [`controller-runtime ${mib(go)}; client-node`, node], mib),
    target: judged ? { text: mib(PEAK_MIB.medium), met: ours <= PEAK_MIB.medium } : undefined,
  });
  report({
    measure: `CPU per event, ${whatIs(population)}`,
    ...ratio(cost, ['client-node', informer], (value) => `${count(value)} µs`, judged ? 0.5 : undefined),
  });
}

export async function footprint(bench: Bench): Promise<void> {
  const { population } = await estateOf(bench, 'medium');
  await compare(bench, population, { events: 4000, perSecond: 400, judged: true });
}

export async function objectSizes(bench: Bench): Promise<void> {
  const cases: [Size, number, Load][] = [
    ['tiny', 20_000, { events: 3000, perSecond: 600 }],
    ['huge', 200, { events: 50, perSecond: 10 }],
  ];
  for (const [size, objects, load] of cases) {
    const [namespace, population] = await Promise.all([createNamespace('bench'), Population.install(size)]);
    await population.add([namespace], Math.ceil(objects * bench.scale));
    await compare(bench, population, load);
    await population.clear();
  }
}
