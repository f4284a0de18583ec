// What a healthy controller does that looks like a fault. Each row is a story, and what the rules must make of it.
import { describe, expect, test } from 'vitest';
import { PAUSE_LABEL } from '../world/controller.ts';
import { ECHOING, FINALIZER, HEARTBEAT, LONG, OWN_TIMEOUT } from '../world/stories.ts';
import { ECHO, MINUTE, PROBES, PROMISE, SECOND, TIMEOUT, World } from '../world/world.ts';

const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => prefix + index).join();

function heldDeletion(finalizer: string): World {
  const world = new World()
    .edit('free', { size: 1 }, { finalizers: [finalizer] })
    .edit('held', { size: 1, held: true }, { finalizers: [finalizer] });
  return world.pass(5 * SECOND).do(({ store }) => ['free', 'held'].forEach((name) => store.delete(name)));
}

function otherControllerDown(spec: object): World {
  const world = new World({ spec }).teach().edit('x,y,z', { size: 1, className: 'other' });
  for (const size of [2, 3]) {
    for (const name of 'xyz') world.store.setStatus(name, { observedGeneration: size - 1 }, 'other');
    world.pass(5 * SECOND).edit('x,y,z', { size });
  }
  return world;
}

describe('a healthy controller is not restarted', () => {
  const rows: [string, () => World, string][] = [
    ['a released lock', () => new World({ lease: 'found' }).abandonLease('released'), 'False Unanswered'],
    [
      'an expired Lease while it answers',
      () =>
        new World({ lease: 'named' })
          .abandonLease('silently')
          .pass(20 * SECOND)
          .teach(),
      'True Answering',
    ],
    ['an edit that needs no write', () => new World({ skipsWrites: true }).edit('a', { note: 1 }), 'False Unanswered'],
    ['three such edits', () => new World({ skipsWrites: true }).teach().edit('a,b,c', { note: 1 }), 'False Unanswered'],
    [
      'three such edits, after that field was answered beside another',
      () => new World({ skipsWrites: true }).edit('a', { size: 2, note: 1 }).pass(SECOND).edit('a,b,c', { note: 2 }),
      'False Unanswered',
    ],
    [
      'a promise, but its metrics show that it heard',
      () => new World({ skipsWrites: true, metrics: 'queue', rule: PROMISE }).edit('a', { note: 1 }),
      'False Unanswered',
    ],
    [
      'the same, although it ignores annotations',
      () =>
        new World({ skipsWrites: true, onlyGenerations: true, metrics: 'queue', rule: PROMISE }).edit('a', { note: 1 }),
      'False Unanswered',
    ],
    [
      'the same, amid timers',
      () =>
        new World({ skipsWrites: true, timerMs: 5 * SECOND, metrics: 'queue', rule: PROMISE }).edit('a', { note: 1 }),
      'False Unanswered',
    ],
    [
      'a promise, but it echoes a touch',
      () =>
        new World({
          skipsWrites: true,
          echoes: true,
          rule: { nudge: PROBES.nudge, progress: { ...ECHO, ...PROMISE.progress } },
        }).edit('a', { note: 1 }),
      'False Unanswered',
    ],
    [
      'a promise, but its watch position is past the change',
      () => new World({ skipsWrites: true, metrics: 'position', rule: PROMISE }).edit('a', { note: 1 }),
      'False Unanswered',
    ],
    [
      'a promise, while the metrics that it names cannot be read',
      () =>
        new World({ skipsWrites: true, rule: PROMISE, spec: { target: { metrics: { port: 1 } } } }).edit('a', {
          note: 1,
        }),
      'False Unanswered',
    ],
    [
      'an order to stand by',
      () =>
        new World({ metrics: 'position', rule: PROMISE })
          .teach()
          .break({ standingBy: true })
          .edit('a,b,c', { size: 3 }),
      'Unknown StandingBy',
    ],
    [
      'objects handed to another class',
      () => new World().teach().edit('a,b,c', { className: 'other', size: 3 }),
      'False Unanswered',
    ],
    [
      'another controller of the kind is down, and ours is named',
      () => otherControllerDown({ target: { fieldManagers: ['controller'] } }),
      'False Unanswered',
    ],
    ['the same, and ours is not named', () => otherControllerDown({}), 'False Unanswered'],
    [
      'objects paused by an unknown label',
      () =>
        new World()
          .teach()
          .label('a,b,c', { [PAUSE_LABEL]: 'true' })
          .edit('a,b,c', { size: 3 }),
      'False Unanswered',
    ],
    [
      'the same, under a promise',
      () => new World({ rule: PROMISE }).label('a', { [PAUSE_LABEL]: 'true' }).edit('a', { size: 3 }),
      'False Unanswered',
    ],
    [
      'the same, while it is probed',
      () => new World({ ...ECHOING, objects: ['a'] }).label('a', { [PAUSE_LABEL]: 'true' }),
      'False Unanswered',
    ],
    [
      'the same, while it beats',
      () => new World(HEARTBEAT).pass(MINUTE).label('a,b,c', { [PAUSE_LABEL]: 'true' }),
      'False Unanswered',
    ],
    [
      'a pause label that the policy names',
      () =>
        new World({ rule: { pause: { label: PAUSE_LABEL } } })
          .label('a', { [PAUSE_LABEL]: 'true' })
          .edit('a', { size: 3 }),
      'True Answering',
    ],
    ['a suspended object', () => new World({ rule: PROMISE }).edit('a', { suspend: true }), 'True Answering'],
    ['new objects that it ignores', () => new World().teach().edit('x,y,z', { size: 100 }), 'False Unanswered'],
    [
      'a promise, in a namespace that it may not serve',
      () => new World({ rule: { ...PROMISE, namespaces: undefined } }).edit('other/x', { size: 100 }),
      'False Unanswered',
    ],
    [
      'a promise by a profile that was never run',
      () => new World({ profile: { verified: 'source', defaults: PROMISE } }).edit('x', { size: 100 }),
      'False Unanswered',
    ],
    ['a finalizer that waits', () => heldDeletion('example.com/in-use'), 'False Unanswered'],
    ["another's finalizer", () => heldDeletion('results.example.com/run'), 'False Unanswered'],
    [
      'a deletion that waits, under a promise',
      () =>
        new World({ rule: { progress: { ...PROMISE.progress, finalizer: 'example.com/in-use' } } })
          .edit('a', { held: true }, FINALIZER)
          .pass(SECOND)
          .do(({ store }) => store.delete('a')),
      'False Unanswered',
    ],
    ['a reported failure', () => new World({ rule: PROMISE }).edit('a', { fail: true }), 'True Answering'],
    [
      'an edit of a failing object',
      () =>
        new World({ rule: PROMISE })
          .edit('a', { fail: true })
          .pass(5 * SECOND)
          .edit('a', { size: 2 }),
      'False Unanswered',
    ],
    [
      'a backlog',
      () =>
        new World({ workers: 1, workMs: 20 * SECOND, onlyGenerations: true, rule: PROMISE }).edit(names('job', 12), {
          size: 1,
        }),
      'True Answering',
    ],
    [
      'one queue for two kinds',
      () =>
        new World({ workers: 1, workMs: 5 * SECOND, onlyGenerations: true, kinds: ['Widget', 'Gadget'], rule: PROMISE })
          .edit(names('job', 50), { size: 1 })
          .do(({ stores }) => stores[1]!.edit('g', { size: 1 })),
      'True Answering',
    ],
    [
      'a change behind a resync',
      () =>
        new World({ workers: 1, workMs: SECOND, metrics: 'queue', rule: PROMISE })
          .do(({ process }) => process!.addWork(250))
          .edit('a', { size: 2 }),
      'True Answering',
    ],
    [
      'a reconcile within its own timeout',
      () => new World({ metrics: 'queue', rule: OWN_TIMEOUT }).edit('a', { timeout: '5m', workMs: 5 * MINUTE }),
      'True Answering',
    ],
    [
      'a change behind such a reconcile',
      () =>
        new World({ workers: 1, metrics: 'queue', rule: OWN_TIMEOUT })
          .edit('a', { timeout: '5m', workMs: 5 * MINUTE })
          .pass(SECOND)
          .edit('b', { size: 2 }),
      'True Answering',
    ],
    [
      'the same, without metrics',
      () =>
        new World({ workers: 1, rule: OWN_TIMEOUT })
          .edit('a', { timeout: '5m', workMs: 5 * MINUTE })
          .pass(SECOND)
          .edit('b', { size: 2 }),
      'True Answering',
    ],
    [
      "probes among another instance's objects, which come first",
      () =>
        new World({
          namespace: 'ns',
          metrics: 'queue',
          rule: { ...PROBES, namespaces: undefined },
          objects: ['other/x', 'other/y', 'other/z', 'a'],
        })
          .do(({ store }) => [...'xyz'].forEach((name) => store.setStatus(`other/${name}`, { observedGeneration: 1 })))
          .do(({ guard }) => guard.failOver('cold')),
      'True Answering',
    ],
    [
      'probes that it never reacted to',
      () => new World({ onlyGenerations: true, metrics: 'queue', rule: PROBES }),
      'False Unanswered',
    ],
    [
      'a few stopped heartbeats among many',
      () => new World(HEARTBEAT).pass(MINUTE).break({ hangOn: 'a' }),
      'False Unanswered',
    ],
  ];

  test.for(rows)('for %s', ([, play, responsive]) => {
    const world = play().pass(LONG);
    expect({ witnesses: world.witnesses(), responsive: world.responsive() }).toEqual({ witnesses: [], responsive });
    expect(world.incidents().filter((incident) => !incident.startsWith('Unanswered'))).toEqual([]);
  });

  test.for(rows)('for %s, through failovers of ours', ([, play]) => {
    const world = play();
    for (const how of ['warm', 'cold', 'cold'] as const)
      world
        .pass(TIMEOUT / 2)
        .do(({ guard }) => guard.failOver(how))
        .pass(2 * TIMEOUT);
    expect(world.witnesses()).toEqual([]);
  });
});

describe('while all is well', () => {
  test('nothing is touched unless the policy asks for probes', () => {
    expect(new World({ metrics: 'queue', rule: { nudge: PROBES.nudge } }).teach().pass(LONG).guard.touches).toBe(0);
  });

  test('there is one probe in each quiet period, and none while changes are answered', () => {
    const world = new World({ metrics: 'queue', rule: PROBES });
    world.guard.touches = 0;
    expect(world.pass(20 * MINUTE).guard.touches).toBe(11);
    world.guard.touches = 0;
    for (let size = 2; size < 12; size++) world.edit('a', { size }).pass(MINUTE);
    expect(world.guard.touches).toBe(0);
  });
});
