// What the rules say when they cannot tell.
import { describe, expect, test } from 'vitest';
import { ECHOING, LONG, deaf } from '../world/stories.ts';
import { MINUTE, PROBES, PROMISE, SECOND, TIMEOUT, World } from '../world/world.ts';

describe('Responsive is not True for what is not judged', () => {
  test.for<[string, () => World, string]>([
    [
      'a status without a signal among others',
      () =>
        new World().edit('x', { size: 100 }).do(({ store }) => store.setStatus('x', { observedGeneration: 'hash' })),
      'Unknown PartlyJudged',
    ],
    [
      'metrics that match no queue',
      () => new World({ metrics: 'queue', queueName: 'other' }),
      'Unknown MetricsUnmatched',
    ],
    [
      'named metrics that cannot be read',
      () => new World({ metrics: 'queue' }).break({ frozen: true }),
      'Unknown MetricsUnavailable',
    ],
    ['no objects at all', () => new World({ objects: [] }), 'Unknown NoObjects'],
    [
      'probes that mode Observe does not send',
      () => new World({ ...ECHOING, spec: { mode: 'Observe' } }),
      'Unknown Unprobed',
    ],
    ['a kind without objects beside one with', () => new World({ kinds: ['Widget', 'Gadget'] }), 'True Answering'],
    [
      'due dates that are kept',
      () =>
        new World({ renewsMs: 3 * MINUTE, timerMs: 30 * SECOND, rule: { progress: { dueDate: 'status.renewAt' } } }),
      'True Answering',
    ],
  ])('%s', ([, play, responsive]) => {
    const world = play().pass(LONG);
    expect([world.responsive(), world.incidents()]).toEqual([responsive, []]);
  });

  test('a process that hears probes, but whose workers have never started', () => {
    const world = new World({
      metrics: 'queue',
      objects: [],
      rule: { ...PROBES, timeouts: { ...PROBES.timeouts, list: '1h' } },
    });
    world.break({ jammed: true }).edit('a', { size: 1 }).store.setStatus('a', { observedGeneration: 1 }, 'earlier');
    expect(world.pass(MINUTE).responsive()).toBe('Unknown StartupGrace');
    world.cause = { class: 'StartupFailure', reason: 'SlowList', summary: 'Secrets' };
    expect(world.pass(MINUTE).incidents()).toEqual(['StartupFailure Open']);
  });

  test('a change that was overdue before we looked', () => {
    const world = deaf(new World())
      .edit('a', { size: 2 })
      .pass(TIMEOUT - SECOND);
    world.guard.failOver('cold');
    world.pass(2 * SECOND).guard.wake(0);
    expect([world.pass(SECOND).responsive(), world.incidents()]).toEqual(['Unknown Recounting', []]);
  });

  test('work that shows progress and does not finish', () => {
    const world = new World({ rule: PROMISE }).edit('a', { workMs: LONG });
    for (let step = 0; step < 6; step++) world.pass(TIMEOUT / 2).store.setStatus('a', { step });
    expect([world.pass(SECOND).responsive(), world.incidents()]).toEqual(['Unknown InProgress', []]);
  });
});
