// A controller's own timers move the counter that probes read. Wherever they fall, they must not hide a dead watch.
import { describe, expect, test } from 'vitest';
import { shipped } from './world/shipped.ts';
import { MINUTE, SECOND, type World } from './world/world.ts';

/** Strimzi reconciles every object at once, and has no gauges. */
const strimzi = () =>
  shipped('strimzi', 'KafkaBridge', {
    metrics: 'heard',
    timerMs: 2 * MINUTE,
    ignoresStatus: true,
    objects: ['a', 'b', 'c', 'd', 'e'],
  });

/** RabbitMQ's one worker retries the clusters that are not ready. */
function rabbitmq(clusters: number, everyMs: number, workMs: number): World {
  const world = shipped('rabbitmq', 'RabbitmqCluster', { metrics: 'queue', workers: 1, workMs });
  const retry = (): void => {
    world.process?.addWork(clusters);
    world.time.after(everyMs, retry);
  };
  world.time.after(everyMs, retry);
  return world;
}

/** For each of many moments at which the watch dies, the seconds until the restart. */
function delays(make: () => World): number[] {
  return Array.from({ length: 24 }, (_, index) => {
    const world = make().pass((100 + 53 * index) * SECOND);
    const brokenAt = world.break({ deaf: true }).time.now;
    const [restart] = world.pass(5 * MINUTE).guard.restarts;
    return ((restart?.at ?? Infinity) - brokenAt) / SECOND;
  });
}

describe.for<[string, () => World, number, number]>([
  ['a resync of all objects', strimzi, 140, 10],
  ['a retry that keeps step with the probes', () => rabbitmq(1, 15 * SECOND, 300), 140, 10],
  ['two slow retries', () => rabbitmq(2, 15 * SECOND, 900), 140, 15],
  ['a retry during nearly every probe', () => rabbitmq(1, 3 * SECOND, 300), 140, 45],
  ['a backlog in each minute', () => rabbitmq(4, MINUTE, 3 * SECOND), 210, 10],
])('%s', ([, make, seconds, touchesPerPeriod]) => {
  test(`hides a dead watch for at most ${seconds} s`, () => {
    expect(Math.max(...delays(make))).toBeLessThanOrEqual(seconds);
  });

  test('gets a healthy controller no incident, and few touches', () => {
    const world = make().pass(60 * MINUTE);
    expect(world.incidents()).toEqual([]);
    expect(world.guard.touches / 30).toBeLessThanOrEqual(touchesPerPeriod);
  });
});
