// A restart needs a symptom, a witness and no alibi.
import { describe, expect, test } from 'vitest';
import { ECHOING, HEARTBEAT, LONG, OWN_TIMEOUT, deaf } from '../world/stories.ts';
import { ECHO, MINUTE, PROBES, PROMISE, SECOND, TIMEOUT, World } from '../world/world.ts';

describe('a dead controller is restarted once, and seen to recover', () => {
  test.for<[string, () => World, string, string]>([
    [
      'deaf to edits of the sort that it answers',
      () => deaf(new World().teach()).edit('a,b,c', { size: 3 }),
      'DeadWatch',
      'TotalSilence',
    ],
    [
      'the same, with new version labels',
      () =>
        deaf(new World().label('a,b,c', { version: '1.2' }).teach())
          .label('a,b,c', { version: '1.3' })
          .edit('a,b,c', { size: 3 }),
      'DeadWatch',
      'TotalSilence',
    ],
    [
      'the same, while its timers stamp the status',
      () => deaf(new World({ beats: true, timerMs: 20 * SECOND }).teach()).edit('a,b,c', { size: 3 }),
      'DeadWatch',
      'TotalSilence',
    ],
    [
      'deaf to one promised change',
      () => deaf(new World({ rule: PROMISE })).edit('a', { size: 2 }),
      'DeadWatch',
      'Promise',
    ],
    [
      'the same, by a profile that was run',
      () => deaf(new World({ profile: { defaults: PROMISE } })).edit('a', { size: 2 }),
      'DeadWatch',
      'Promise',
    ],
    [
      'the same, with a counter that moves on a timer',
      () => deaf(new World({ rule: PROMISE, metrics: 'queue', timerMs: 3 * SECOND })).edit('a', { size: 2 }),
      'DeadWatch',
      'Promise',
    ],
    [
      'the same, while another writes the status',
      () =>
        deaf(new World({ rule: PROMISE, spec: { target: { fieldManagers: ['controller'] } } }))
          .edit('a', { size: 2 })
          .pass(SECOND)
          .do(({ store }) => store.setStatus('a', { address: 'x' }, 'other')),
      'DeadWatch',
      'Promise',
    ],
    [
      'the same, before we looked',
      () =>
        deaf(new World({ rule: PROMISE }))
          .edit('a', { size: 2 })
          .do(({ guard }) => guard.failOver('cold')),
      'DeadWatch',
      'Promise',
    ],
    [
      'deaf while nothing changes, by its counter',
      () => deaf(new World({ metrics: 'queue', rule: PROBES })),
      'DeadWatch',
      'Probe',
    ],
    [
      'the same, with only a count of reconciles',
      () => deaf(new World({ metrics: 'counter', rule: PROBES })),
      'DeadWatch',
      'Probe',
    ],
    [
      'the same, amid timers',
      () => deaf(new World({ metrics: 'queue', timerMs: 4 * SECOND, rule: PROBES }).pass(MINUTE)),
      'DeadWatch',
      'Probe',
    ],
    ['the same, by its echo', () => deaf(new World(ECHOING)), 'DeadWatch', 'Probe'],
    [
      'the same, across a failover',
      () => deaf(new World({ metrics: 'queue', rule: PROBES })).do(({ guard }) => guard.failOver('cold')),
      'DeadWatch',
      'Probe',
    ],
    [
      'the same, within a long grace',
      () => deaf(new World({ metrics: 'queue', rule: { ...PROBES, timeouts: { ...PROBES.timeouts, list: '1h' } } })),
      'DeadWatch',
      'Probe',
    ],
    [
      'the same, within a long grace and just after a failover',
      () =>
        deaf(new World({ metrics: 'queue', rule: { ...PROBES, timeouts: { ...PROBES.timeouts, list: '1h' } } })).do(
          ({ guard }) => guard.failOver('cold'),
        ),
      'DeadWatch',
      'Probe',
    ],
    [
      'deaf to a canary',
      () =>
        deaf(new World({ echoes: true, rule: { progress: { canary: { name: 'a', every: '1m', ...ECHO.request } } } })),
      'DeadWatch',
      'Probe',
    ],
    [
      'behind by its own watch position',
      () => deaf(new World({ metrics: 'position' })).edit('x', { size: 1 }),
      'DeadWatch',
      'Metrics',
    ],
    [
      'hung on one object',
      () => new World({ metrics: 'queue' }).break({ hangOn: 'a' }).edit('a', { size: 2 }),
      'StuckWorker',
      'Metrics',
    ],
    [
      'hung on a timer, in a kind named Controller',
      () =>
        new World({
          kinds: ['IngressController'],
          queueName: 'ingresscontroller',
          metrics: 'queue',
          timerMs: MINUTE,
        }).break({ hangOn: 'a' }),
      'StuckWorker',
      'Metrics',
    ],
    [
      'hung past the time that its objects allow',
      () => new World({ metrics: 'queue', rule: OWN_TIMEOUT }).break({ hangOn: 'a' }).edit('a', { timeout: '2m' }),
      'StuckWorker',
      'Metrics',
    ],
    [
      'hung on a promised change while others progress',
      () =>
        new World({ rule: PROMISE }).break({ hangOn: 'a' }).edit('a', { size: 2 }).pass(SECOND).edit('b', { size: 2 }),
      'StuckWorker',
      'Promise',
    ],
    [
      'jammed',
      () => new World({ metrics: 'queue' }).break({ jammed: true }).edit('a', { size: 2 }),
      'StuckWorker',
      'Metrics',
    ],
    [
      'with every heartbeat stopped',
      () => new World(HEARTBEAT).pass(MINUTE).break({ jammed: true }),
      'DeadWatch',
      'TotalSilence',
    ],
    [
      'frozen and unready, with a named Lease',
      () => new World({ lease: 'named' }).break({ frozen: true }).do((world) => (world.ready = false)),
      'Leaderless',
      'Lease',
    ],
    [
      'frozen with an unnamed Lease, while a change waits',
      () => new World({ lease: 'found' }).break({ frozen: true }).edit('a', { size: 2 }),
      'Leaderless',
      'Lease',
    ],
  ])('%s', ([, play, type, witness]) => {
    const world = play().pass(LONG);
    expect(world.witnesses()).toEqual([witness]);
    expect(world.incidents().filter((incident) => !incident.startsWith('Unanswered'))).toEqual([`${type} Recovered`]);
    expect(world.responsive()).toBe('True Answering');
  });

  test.for([
    { metrics: 'queue', rule: PROBES },
    { ...ECHOING, metrics: 'queue' },
  ] as const)('within timeouts.watch and 20 s of going deaf', (setup) => {
    const world = deaf(new World(setup));
    expect(world.pass(2 * MINUTE + 20 * SECOND).witnesses()).toEqual(['Probe']);
  });

  test('although one object has changed during a reconcile that it allows an hour', () => {
    const world = new World({
      ...ECHOING,
      metrics: 'queue',
      workers: 4,
      rule: { ...PROBES, progress: { ...ECHO, objectTimeout: ['spec.timeout'] } },
    });
    world
      .edit('a', { timeout: '1h', workMs: 59 * MINUTE })
      .pass(SECOND)
      .label('a', { again: 'yes' })
      .pass(LONG);
    expect(world.witnesses()).toEqual([]);
    expect(
      deaf(world)
        .edit('b,c', { size: 2 })
        .pass(2 * MINUTE + 20 * SECOND)
        .witnesses(),
    ).toEqual(['Probe']);
  });

  test('but not for a lone object that is busy for long, and was probed meanwhile', () => {
    const rule = { ...PROBES, progress: { ...ECHO, objectTimeout: ['spec.timeout'] } };
    const world = new World({ ...ECHOING, metrics: 'queue', objects: ['a'], rule }).edit('a', {
      timeout: '1h',
      workMs: 59 * MINUTE,
    });
    expect(world.pass(3 * LONG).witnesses()).toEqual([]);
  });

  test('at its deadline and not before, however steady the edits', () => {
    const world = deaf(new World({ rule: PROMISE }))
      .edit('a', { size: 2 })
      .pass(TIMEOUT / 2)
      .edit('a', { size: 3 });
    expect(world.pass(TIMEOUT / 2 - 1).incidents()).toEqual([]);
    expect(world.pass(1).incidents()).toEqual(['DeadWatch Open']);
  });

  test.for<[string, () => World, string[]]>([
    ['failed probes', () => deaf(new World({ metrics: 'queue', rule: PROBES })), ['Probe']],
    ['an abandoned Lease', () => new World({ lease: 'named' }).break({ frozen: true }), ['Lease']],
    ['a promise', () => deaf(new World({ rule: PROMISE })).edit('a', { size: 2 }), []],
  ])('errors in its log, against %s', ([, play, witnesses]) => {
    const world = play();
    world.cause = { class: 'ExternalCause', reason: 'Errors', summary: 'It keeps logging an error.' };
    expect(world.pass(LONG).witnesses()).toEqual(witnesses);
  });

  test('although other changes keep its counter moving', () => {
    const busy = (metrics: 'queue' | 'counter') => {
      const world = new World({ metrics }).break({ hangOn: 'a' }).edit('a', { size: 2 });
      for (let size = 0; size < 150; size++) world.pass(SECOND).edit('b', { size: size % 90 });
      return world;
    };
    expect([busy('queue').witnesses(), busy('counter').responsive()]).toEqual([['Metrics'], 'False Unanswered']);
  });

  test('unless restart.on leaves its class out', () => {
    const world = deaf(new World({ rule: PROMISE, spec: { restart: { on: ['StuckWorker'] } } }))
      .edit('a', { size: 2 })
      .pass(LONG);
    expect([world.witnesses(), world.guard.last!.restart]).toMatchObject([[], { hold: { gate: 'NotAllowed' } }]);
  });

  test('unless the cause is outside, and then not for a while after it ends', () => {
    const world = deaf(new World({ rule: PROMISE })).edit('a', { size: 2 });
    world.cause = { class: 'ExternalCause', reason: 'Forbidden', summary: 'RBAC' };
    expect(world.pass(LONG).incidents()).toEqual(['ExternalCause Open']);
    world.cause = undefined;
    world.guard.wake(0);
    expect(world.pass(2 * TIMEOUT - 1).witnesses()).toEqual([]);
    expect(world.pass(LONG).witnesses()).toEqual(['Promise']);
  });
});

test('an object within its own long timeout does not keep an outside cause open once it has gone', () => {
  const world = new World({ rule: OWN_TIMEOUT }).edit('a', { timeout: '1h', workMs: 59 * MINUTE }).pass(SECOND);
  world.guard.failOver('cold');
  world.cause = { class: 'ExternalCause', reason: 'Forbidden', summary: 'RBAC' };
  expect(
    world
      .edit('b', { fail: true })
      .pass(5 * TIMEOUT)
      .incidents(),
  ).toEqual(['ExternalCause Open']);
  world.cause = undefined;
  expect(
    world
      .edit('b', { fail: false })
      .pass(5 * TIMEOUT)
      .incidents(),
  ).toEqual(['ExternalCause Recovered']);
});
