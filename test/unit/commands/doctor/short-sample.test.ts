import { describe, expect, test } from 'vitest';
import { isFault, WriteSample } from '../../../../operator/commands/doctor/sample/writes.ts';
import { mirrorExpression } from '../../../../operator/duties/stall/rules/mirror.ts';

const EPOCH = Date.parse('2026-01-01T00:00:00Z');
const resource = { apiVersion: 'a.b/v1', kind: 'Widget', plural: 'widgets', namespaced: true, statusSubresource: true };
const time = (second) => new Date(EPOCH + second * 1000).toISOString();

/** Times are in seconds from the start of the sample. */
function widget(name, { changed = -900, answered = changed, status = {} }) {
  const managedFields = [
    { manager: 'user', time: time(changed), fieldsV1: { 'f:spec': {} } },
    { manager: 'controller', time: time(answered), subresource: 'status', fieldsV1: { 'f:status': {} } },
  ];
  const metadata = { namespace: 'n', name, uid: name, resourceVersion: `${answered}`, generation: 2, managedFields };
  return { metadata, spec: {}, status: { observedGeneration: answered >= changed ? 2 : 1, ...status } };
}

describe('writes', () => {
  function faults(perSecond, seconds, statusAt) {
    const sample = new WriteSample({ kind: { apiVersion: 'example.com/v1', kind: 'Widget' } });
    for (let write = 0; write < perSecond * seconds; write++) {
      const second = write / perSecond;
      sample.record(widget('w', { answered: second, status: statusAt(second) }), second * 1000);
    }
    return sample.loops(20_000).map((loop) => isFault(loop, 20_000));
  }
  const stamp = (second) => ({ conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: time(second) }] });

  test('a condition stamped once a second is a loop', () => expect(faults(1, 20, stamp)).toEqual([true]));
  test('a burst that has ended is nothing', () => expect(faults(50, 5, stamp)).toEqual([]));
  test('a heartbeat and honest work are only busy, until they run away', () => {
    expect(faults(1, 20, (second) => ({ lastActiveTime: time(second) }))).toEqual([false]);
    expect(faults(2, 20, (second) => ({ done: second }))).toEqual([false]);
    expect(faults(20, 20, (second) => ({ done: second }))).toEqual([true]);
  });
});

describe('guessing a signal', () => {
  const plain = (spec, status) => ({ metadata: { generation: 1 }, spec, status });
  const guess = (...objects) => mirrorExpression(resource, objects);

  test('takes a field that status repeats', () => {
    expect(guess(plain({ version: 1 }, { version: 1 }), plain({ version: 2 }, { version: 1 }))).toContain(
      'status.version',
    );
  });

  test('not beside a real signal, by chance, or from a key that would change the expression', () => {
    expect(guess(plain({ a: 1 }, { a: 1, observedGeneration: 1 }))).toBeUndefined();
    expect(guess(plain({ a: 1 }, { a: 1 }), plain({ a: 1 }, { a: 2 }), plain({}, { a: 2 }))).toBeUndefined();
    expect(guess(plain({ 'a || true': 1, in: 1 }, { 'a || true': 1, in: 1 }))).toBeUndefined();
  });
});
