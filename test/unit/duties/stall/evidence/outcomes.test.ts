// How an incident ends, and what it records.
import { describe, expect, test } from 'vitest';
import { stamp } from '../world/cluster.ts';
import { LONG, deaf } from '../world/stories.ts';
import { PROBES, PROMISE, SECOND, World } from '../world/world.ts';

describe('outcomes', () => {
  test('a hang that comes back is Unhelped, stays reported, and is never restarted twice', () => {
    const world = new World({ metrics: 'queue', workers: 1, rule: PROMISE })
      .label('c', { hang: 'true' })
      .pass(2 * SECOND)
      .edit('a', { size: 2 })
      .pass(LONG);
    expect(world.guard.incidents[0]!.finding.evidence.suspect).toBe('ns/c');
    world.edit('b', { size: 2 }).pass(LONG).guard.failOver('cold');
    expect([world.pass(LONG).witnesses(), world.incidents()]).toEqual([
      ['Metrics'],
      ['StuckWorker Unhelped', 'Unanswered Open'],
    ]);
  });

  test('a second hang beside an excluded one is still cured', () => {
    const world = new World({ metrics: 'queue', workers: 3, rule: { ignoreWhen: 'has(object.spec.hang)' } })
      .edit('c', { hang: true })
      .pass(LONG);
    expect(world.break({ hangOn: 'a' }).edit('a', { size: 2 }).pass(LONG).witnesses()).toEqual(['Metrics', 'Metrics']);
    expect(world.store.objects.get('a').status.size).toBe(2);
  });

  test('an object that outlasts one restart justifies no other, whoever leads', () => {
    const world = new World({ rule: PROMISE }).edit('x', { size: 100 }).pass(LONG).edit('x', { size: 101 });
    world.guard.failOver('cold');
    expect([world.pass(LONG).witnesses(), world.incidents()]).toEqual([
      ['Promise'],
      ['DeadWatch Unhelped', 'Unanswered Open'],
    ]);
  });

  test('two restarts that did not help are the last for that fault, and block no other', () => {
    const world = new World({ rule: PROMISE }).teach();
    for (const name of 'xyz') world.edit(name, { size: 100 }).pass(LONG);
    expect([world.witnesses().length, world.guard.last!.restart]).toMatchObject([
      2,
      { hold: { gate: 'RestartsDidNotHelp' } },
    ]);
    world.store.delete('z');
    expect(deaf(world).edit('a,b,c', { size: 3 }).pass(LONG).incidents()).toContain('DeadWatch Recovered');
    expect(world.witnesses().at(-1)).toBe('TotalSilence');
  });

  test('a process that is deaf again has not recovered, although its first list answered everything', () => {
    const world = deaf(new World({ metrics: 'queue', rule: PROBES })).edit('a', { size: 2 });
    world.atStart.deaf = true;
    expect(
      world
        .pass(3 * LONG)
        .incidents()
        .filter((incident) => incident.startsWith('DeadWatch')),
    ).toEqual(['DeadWatch Unhelped']);
  });

  test('a restart after which no pod can start is raised at once', () => {
    const world = deaf(new World({ rule: PROMISE })).edit('a', { size: 2 });
    world.atStart.waiting = 'CreateContainerConfigError';
    while (world.witnesses().length === 0) world.pass(SECOND);
    expect(world.pass(10 * SECOND).incidents()).toEqual(['DeadWatch Unhelped', 'StartupFailure Open']);
  });
});

test('an incident names its witness, the alibis ruled out, and each change', () => {
  const world = deaf(new World({ rule: PROMISE, metrics: 'queue' }));
  const changedAt = stamp(world.time.now).replace('.000', '');
  expect(world.edit('a', { size: 2 }).pass(LONG).guard.incidents[0]!.finding.evidence).toMatchObject({
    witness: 'Promise',
    alibisRuledOut: ['Heard', 'Backlog', 'ObjectTimeout', 'OutsideCause'],
    objects: [{ name: 'a', generation: 2, answeredGeneration: 1, changedAt, changedBy: 'person' }],
  });
});
