// One release with many policies, each in a namespace of its own with 200 objects.
import assert from 'node:assert/strict';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { FaultProxy, type Request } from '../faults/proxy.ts';
import {
  apply,
  attempt,
  auditMark,
  auditSince,
  createNamespace,
  eventually,
  labDir,
  repoRoot,
} from '../support/index.ts';
import { PolicyBoard } from './policy-board.ts';
import { atRate, Population } from './population.ts';
import { count, mib, percentile, seconds, type Bench } from './report.ts';
import { addTarget, CHURN, installFor, type Release } from './targets.ts';
import { cpuPerEvent, Usage } from './usage.ts';

const OBJECTS_EACH = 200;
const RECONCILE_SECONDS = 5;
const RULE = { timeouts: { reconcile: `${RECONCILE_SECONDS}s`, list: '1s' }, ...CHURN };
const STALLS_A_SECOND = 10;
const MOST_STALLS = 200;
const QUIET_SECONDS = 50;
const EVENTS = 4000;

interface Fleet extends Bench {
  population: Population;
  release: Release;
  usage: Usage;
  proxy: FaultProxy;
  board: PolicyBoard;
  namespaces: string[];
}

const sizeOf = ({ population, namespaces }: Fleet): string =>
  `${count(population.objects.length)} objects, ${count(namespaces.length)} ${namespaces.length === 1 ? 'policy' : 'policies'}`;

async function grow({ population, release, namespaces, board }: Fleet, policies: number): Promise<void> {
  const limit = pLimit(25);
  const added = await limit.map(Array.from({ length: policies - namespaces.length }), () => createNamespace('bench'));
  namespaces.push(...added);
  await Promise.all([
    population.add(added, OBJECTS_EACH),
    limit.map(added, (namespace) => addTarget(namespace, 'controller', population)),
  ]);
  await limit.map(added, (namespace) => apply(release.policy(namespace, 'controller', RULE)));
  await board.allHealthy(policies);
}

async function relist(fleet: Fleet): Promise<void> {
  const { proxy, population, board, usage, namespaces, report } = fleet;
  const ofKind = (request: Request): boolean => request.path.includes(`/${population.group}/`);
  let pages = 0;
  let lastPageAt = performance.now();
  const start = lastPageAt;
  const stop = proxy.intercept({
    after(request) {
      if (!ofKind(request) || request.watch) return;
      pages++;
      lastPageAt = performance.now();
    },
  });
  await eventually(() => proxy.watches(ofKind).length > 0 && proxy.failWatches(undefined, ofKind));
  await eventually(() => pages > 1 && performance.now() - lastPageAt > 5000, { timeoutMs: 600_000 });
  stop();
  await board.allHealthy(namespaces.length);
  report({
    measure: `Peak memory through a relist, ${sizeOf(fleet)}`,
    ours: `${mib(usage.peakMiB)}; the relist takes ${seconds((lastPageAt - start) / 1000)}`,
    target: { text: '192 MiB', met: usage.peakMiB <= 192 },
  });
}

async function eventCost(fleet: Fleet): Promise<void> {
  const { population, usage, report } = fleet;
  await population.stream(EVENTS / 2, 400);
  const [cost = NaN] = await cpuPerEvent([usage], EVENTS, () => population.stream(EVENTS, 400));
  report({ measure: `CPU per event, ${sizeOf(fleet)}`, ours: `${count(cost)} µs` });
}

/** Timed from outside: from just before the change is stored until the policy's condition reaches a watcher. */
async function verdicts(fleet: Fleet): Promise<void> {
  const { population, namespaces, board, report } = fleet;
  const stalled = namespaces.slice(0, MOST_STALLS).map((_, index) => population.objects[index * OBJECTS_EACH]!);
  const deadlines = new Map<string, number>();
  await atRate(stalled.length, STALLS_A_SECOND, async (from, to) => {
    for (const object of stalled.slice(from, to)) {
      deadlines.set(object.namespace, performance.now() + RECONCILE_SECONDS * 1000);
      await population.change(object);
    }
  });
  await eventually(() => stalled.every(({ namespace }) => board.stalledAt(namespace) !== undefined));
  const delays = [...deadlines].map(([namespace, deadline]) => (board.stalledAt(namespace)! - deadline) / 1000);
  assert(Math.min(...delays) >= 0, 'a verdict came before its deadline');
  const p99 = percentile(delays, 0.99);
  report({
    measure: `Verdict after its deadline, ${sizeOf(fleet)}`,
    ours: `p99 ${seconds(p99)}, median ${seconds(percentile(delays, 0.5))}, of ${delays.length}`,
    target: { text: '1 s', met: p99 <= 1 },
  });
  for (const object of stalled) await population.answer(object);
  await board.allHealthy(namespaces.length);
}

async function apiLoad(fleet: Fleet): Promise<void> {
  const { release, proxy, usage, report } = fleet;
  const [mark, cpuBefore] = [auditMark(), usage.cpuMs];
  await sleep(QUIET_SECONDS * 1000);
  const requests = await auditSince(
    mark,
    ({ user, stage }) => user.username === release.user && stage === 'ResponseComplete',
  );
  const byPurpose = Map.groupBy(requests, ({ verb, objectRef }) =>
    verb === 'watch' ? verb : `${verb} ${objectRef?.resource}`,
  );
  const others = [...byPurpose.keys()].filter((purpose) => !/^watch$|^(get|update) leases$/.test(purpose));
  const scopes = proxy
    .watches()
    .map(({ path, query }) => `${path} ${query.get('labelSelector')} ${query.get('fieldSelector')}`);
  const tally = [...byPurpose].map(([purpose, found]) => `${found.length} ${purpose}`).join(', ');
  const millicores = (usage.cpuMs - cpuBefore) / QUIET_SECONDS;
  report({
    measure: `${QUIET_SECONDS} s while all is well, ${sizeOf(fleet)}`,
    ours: `${tally}; ${scopes.length} watches open; ${millicores.toFixed(1)}m CPU, ${mib(usage.residentMiB)}`,
    target: {
      text: 'only the Lease, one watch a scope',
      met: others.length === 0 && new Set(scopes).size === scopes.length,
    },
  });
}

async function commands(fleet: Fleet): Promise<void> {
  const env = { KUBECONFIG: path.join(labDir(), 'kubeconfig') };
  for (const command of ['status', 'doctor']) {
    const start = performance.now();
    const { code, stderr } = await attempt(path.join(repoRoot, 'dist/watchpolicy'), [command, '-A'], { env });
    assert(code <= 1, stderr);
    fleet.report({ measure: `\`${command} -A\`, ${sizeOf(fleet)}`, ours: seconds((performance.now() - start) / 1000) });
  }
}

export async function fleet(bench: Bench): Promise<void> {
  const [population, proxy] = await Promise.all([Population.install('typical'), FaultProxy.start()]);
  const release = await installFor(population, { env: proxy.podEnv });
  const usage = Usage.of(release);
  const board = await PolicyBoard.watch(release.labelSelector);
  const state: Fleet = { ...bench, population, release, usage, proxy, board, namespaces: [] };

  await grow(state, 1);
  await sleep(10_000);
  const idle = usage.residentMiB;
  bench.report({
    measure: `Idle memory, ${sizeOf(state)}`,
    ours: mib(idle),
    target: { text: '90 MiB', met: idle <= 90 },
  });
  for (const policies of [50, 500]) {
    await grow(state, Math.ceil(policies * bench.scale));
    for (const measure of [apiLoad, eventCost, verdicts, relist, commands]) await measure(state).catch(bench.fail);
  }
}
