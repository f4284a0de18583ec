// KEDA and Velero write a status once, and nothing for later edits.
import { expect, test } from 'vitest';
import { nameOf } from './world/cluster.ts';
import type { Traits } from './world/controller.ts';
import { shipped } from './world/shipped.ts';
import { MINUTE, type World } from './world/world.ts';

const status = { phase: 'Enabled', conditions: [{ type: 'Ready', status: 'True' }] };
const once: Traits = {
  onlyGenerations: true,
  answers: (object, store) => void (object.status || store.setStatus(nameOf(object), status)),
};
const settled = (profile: string, kind: string, traits: Traits) =>
  shipped(profile, kind, { ...once, ...traits })
    .edit('x,y,z', { size: 1 })
    .pass(40 * MINUTE);
const keda = (traits: Traits = {}) => settled('keda', 'ScaledObject', { metrics: 'queue', ...traits });
const outcome = (world: World) => [world.responsive(), world.incidents(), world.witnesses()];

test('a counter that follows the edits shows them heard', () => {
  const world = keda().edit('x,y,z', { size: 2 }).edit('x', { size: 3 });
  expect(outcome(world.pass(60 * MINUTE))).toEqual(['True Answering', [], []]);
});

test('a counter that stands still has them reported, until it rises', () => {
  const world = keda().break({ deaf: true }).edit('x,y,z', { size: 2 });
  expect(outcome(world.pass(11 * MINUTE))).toEqual(['False Unanswered', ['Unanswered Open'], []]);
  world.break({ deaf: false }).edit('y', { size: 3 });
  expect(outcome(world.pass(11 * MINUTE))).toEqual(['True Answering', ['Unanswered Recovered'], []]);
});

test('steady edits do not put the report off', () => {
  const world = keda().break({ deaf: true });
  for (let size = 2; size < 30; size++) world.edit('x,y,z', { size }).pass(MINUTE);
  expect(outcome(world)).toEqual(['False Unanswered', ['Unanswered Open'], []]);
});

test.for([
  ['no metrics', () => keda({ metrics: undefined })],
  ['a counter that a timer moves', () => settled('velero', 'Schedule', { metrics: 'queue', timerMs: MINUTE })],
] as const)('with %s nothing is known, until something is answered', ([, make]) => {
  const world = make().break({ deaf: true }).edit('x', { size: 2 });
  expect(outcome(world.pass(20 * MINUTE))).toEqual(['Unknown PartlyJudged', [], []]);
  world.break({ deaf: false }).edit('new', { size: 1 });
  expect(world.pass(MINUTE).responsive()).toBe('True Answering');
});

test('a status write after an edit answers it', () => {
  const answers: Traits['answers'] = (object, store) => store.setStatus(nameOf(object), { ...status, ...object.spec });
  const world = keda({ metrics: undefined, answers }).edit('x,y,z', { size: 2 });
  expect(outcome(world.pass(60 * MINUTE))).toEqual(['True Answering', [], []]);
});
