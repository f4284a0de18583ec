// A symptom alone is reported.
import { describe, expect, test } from 'vitest';
import { NUDGE } from '../world/controller.ts';
import { FINALIZER, LONG, deaf } from '../world/stories.ts';
import { ECHO, MINUTE, PROMISE, SECOND, World } from '../world/world.ts';

describe('without a witness, a fault is reported', () => {
  const pending = { conditions: [{ type: 'Accepted', status: 'Unknown' }] };
  test.for<[string, () => World, string]>([
    ['a lone unanswered change', () => deaf(new World()).edit('a', { size: 2 }), 'Unanswered'],
    [
      'new objects whose status has a default',
      () => deaf(new World({ defaultStatus: pending })).edit('x,y', { size: 1 }),
      'Unanswered',
    ],
    [
      'a restored status',
      () =>
        deaf(new World({ rule: PROMISE }))
          .edit('x', { size: 1 })
          .do(({ store }) => store.setStatus('x', { observedGeneration: 40 }, 'restore')),
      'Unanswered',
    ],
    [
      'a partial answer, and then nothing',
      () =>
        deaf(new World({ rule: PROMISE }))
          .edit('a', { size: 2 })
          .do(({ store }) => store.setStatus('a', { phase: 'Updating' })),
      'Unanswered',
    ],
    [
      'edits after a partial answer',
      () =>
        deaf(new World())
          .edit('a', { size: 2 })
          .do(({ store }) => store.setStatus('a', { phase: 'Updating' }))
          .pass(SECOND)
          .edit('a', { size: 3 }),
      'Unanswered',
    ],
    [
      'deaf from the start',
      () => deaf(new World({ objects: [], metrics: 'queue' })).edit('x,y', { size: 1 }),
      'Unanswered',
    ],
    [
      'deaf to new namespaces',
      () => deaf(new World({ rule: { namespaces: undefined } })).edit('one/x,two/x', { size: 1 }),
      'Unanswered',
    ],
    [
      'a request that is not echoed',
      () =>
        deaf(new World({ echoes: true, rule: { progress: ECHO } })).do(({ store }) =>
          store.mark('a', 'annotations', { [NUDGE]: 'now' }),
        ),
      'Unanswered',
    ],
    [
      'a due date that passes',
      () =>
        new World({
          renewsMs: 5 * MINUTE,
          timerMs: 30 * SECOND,
          rule: { progress: { dueDate: 'status.renewAt' } },
        }).break({ jammed: true }),
      'Unanswered',
    ],
    [
      'a frozen pod that turned unready',
      () => new World().break({ frozen: true }).do((world) => (world.ready = false)),
      'Unanswered',
    ],
    [
      'a pod that cannot start',
      () => new World().do((world) => (world.atStart.waiting = 'ErrImagePull')).replacePod(),
      'StartupFailure',
    ],
    [
      'a finalizer that fails as the object did before',
      () =>
        new World()
          .edit('a', { fail: true }, FINALIZER)
          .pass(SECOND)
          .do(({ store }) => store.delete('a')),
      'ExternalCause',
    ],
    [
      'a finalizer that says why it cannot finish',
      () =>
        new World()
          .edit('a', { size: 2 }, FINALIZER)
          .pass(SECOND)
          .break({ deaf: true })
          .do(({ store }) => (store.delete('a'), store.setStatus('a', { phase: 'Failed' }))),
      'ExternalCause',
    ],
  ])('%s, also after a failover', ([, play, type]) => {
    const world = play().pass(LONG);
    expect([world.incidents(), world.responsive()]).toEqual([[`${type} Open`], `False ${type}`]);
    world.guard.failOver('cold');
    expect([world.pass(LONG).incidents(), world.witnesses()]).toEqual([[`${type} Open`], []]);
  });
});
