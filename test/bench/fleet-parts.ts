// What is measured on the fleet.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { auditMark, auditSince, eventually, get, patch, ref, remove, rolledOut } from '../support/index.ts';
import type { EstateSize } from './estate.ts';
import { fleetOf, objectIn, RECONCILE_SECONDS, sizeOf, verdictDelay } from './fleet.ts';
import { atRate } from './population.ts';
import { count, mib, percentile, ratio, seconds, type Bench, type Part } from './report.ts';
import { bareNodeMiB, cpuPerEvent, Usage } from './usage.ts';

const STALLS_A_SECOND = 10;
const MOST_STALLS = 100;
const QUIET_SECONDS = 20;
const EVENTS = 2000;
export const LIST_RATIO = 1.25;
export const PEAK_MIB = { medium: 106, large: 159 };

export async function idle(bench: Bench): Promise<void> {
  const fleet = await fleetOf(bench, 'idle');
  const [bare] = await Promise.all([bareNodeMiB(), sleep(10_000)]);
  const { residentMiB } = fleet.usage;
  bench.report({ measure: `Idle memory, ${sizeOf(fleet)}`, ...ratio(residentMiB, ['bare Node', bare], mib, 1.6) });
}

export const verdicts =
  (size: EstateSize): Part =>
  async (bench) => {
    const fleet = await fleetOf(bench, size);
    const { population, namespaces, board } = fleet;
    const stalled = namespaces.slice(0, MOST_STALLS).map((_, index) => objectIn(fleet, index));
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
    bench.report({
      measure: `Verdict after its deadline, ${sizeOf(fleet)}`,
      ours: `p99 ${seconds(p99)}, median ${seconds(percentile(delays, 0.5))}, of ${delays.length}`,
      target: { text: '1 s', met: p99 <= 1 },
    });
    for (const object of stalled) await population.answer(object);
  };

export async function atRest(bench: Bench): Promise<void> {
  const fleet = await fleetOf(bench, 'large');
  const { release, usage, population } = fleet;
  await usage.settled();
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
  const tally = [...byPurpose].map(([purpose, found]) => `${found.length} ${purpose}`).join(', ');
  const millicores = (usage.cpuMs - cpuBefore) / QUIET_SECONDS;
  bench.report({
    measure: `${QUIET_SECONDS} s while all is well, ${sizeOf(fleet)}`,
    ours: `${tally}; ${millicores.toFixed(1)}m CPU, ${mib(usage.residentMiB)}`,
    target: { text: 'only the Lease and watches', met: others.length === 0 },
  });
  await population.stream(EVENTS, 400);
  const [cost = NaN] = await cpuPerEvent([usage], EVENTS, () => population.stream(EVENTS, 400));
  bench.report({ measure: `CPU per event, ${sizeOf(fleet)}`, ours: `${count(cost)} µs` });
}

/** No deadline runs while the operator is blind, so the verdict on a change made at the 410 is late by the relist. */
export async function relist(bench: Bench): Promise<void> {
  const fleet = await fleetOf(bench, 'large');
  const { switchboard, population, usage } = fleet;
  const { ours: blind, list } = await population.besideList(async () => {
    await switchboard.expire(({ path }) => path.includes(`/${population.group}/`));
    return verdictDelay(fleet);
  }, switchboard.address);
  bench.report({
    measure: `Without a verdict during a relist, ${sizeOf(fleet)}`,
    ...ratio(blind, ["the server's list", list], seconds, LIST_RATIO),
  });
  bench.report({
    measure: `Peak memory through a relist, ${sizeOf(fleet)}`,
    ...ratio(usage.peakMiB, ['bare Node', await bareNodeMiB()], mib),
    target: { text: mib(PEAK_MIB.large), met: usage.peakMiB <= PEAK_MIB.large },
  });
}

/** The leader goes just before a deadline that both replicas have seen run. */
export async function standby(bench: Bench): Promise<void> {
  const fleet = await fleetOf(bench, 'large');
  const { release } = fleet;
  const [leader] = await release.pods();
  await patch(release.deployment, { spec: { replicas: 2 } });
  await rolledOut(release.deployment, { timeoutMs: 300_000 });
  const successor = Usage.of(release, fleet.usage.pid);
  const usual = await verdictDelay(fleet);
  const deadline = Date.now() + RECONCILE_SECONDS * 1000;
  const delay = await verdictDelay(fleet, async () => {
    await sleep((RECONCILE_SECONDS - 1) * 1000);
    // Of two pods, a ReplicaSet that shrinks keeps the one that is not already going.
    await remove(leader);
    await patch(release.deployment, { spec: { replicas: 1 } });
  });
  fleet.usage = successor;
  const { spec } = await get(ref('Lease', release.namespace, release.deployment.metadata!.name));
  const leaderless = Math.max(0, (Date.parse(spec.acquireTime) - deadline) / 1000);
  const late = delay - leaderless;
  bench.report({
    measure: `First verdict after a standby has taken the Lease, ${seconds(leaderless)} past the deadline, ${sizeOf(fleet)}`,
    ...ratio(late, ['a list, which a cold start needs', await fleet.population.listSeconds()], seconds),
    target: { text: `3 s later than the usual ${seconds(usual)}`, met: late <= usual + 3 },
  });
}
