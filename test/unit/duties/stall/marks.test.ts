import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { markOf, markOfUid, timelessMarkOf } from '../../../../operator/duties/stall/rules/marks.ts';

test('two JSON values have one mark only if they are the same', async () => {
  const property = fc.property(fc.json(), fc.json(), (a, b) => {
    const [first, second] = [a, b].map((text) => markOf(JSON.parse(text)));
    expect([first === second, first]).toEqual([a === b, markOf(JSON.parse(a))]);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  [1, '1'],
  [null, 'null'],
  [[], {}],
  [['ab'], ['a', 'b']],
  [[[], 1], [[1]]],
  [{ a: 'b' }, { b: 'a' }],
])('%j differs from %j', (a, b) => {
  expect(markOf(a)).not.toBe(markOf(b));
});

test('the two bytes that a spec print keeps spread as chance would have them', () => {
  const prints = new Set(Array.from({ length: 10_000 }, (_, index) => markOf(`1.${index}.0`) & 0xffff));
  expect(prints.size).toBeGreaterThan(9200);
});

test('a timeless mark changes with all but time stamps', () => {
  const status = (time: string, message: string) => timelessMarkOf({ time, message: `${message} at ${time}` });
  expect(status('2026-01-01T00:00:00Z', 'failed')).toBe(status('2027-02-03T04:05:06.789Z', 'failed'));
  expect(status('2026-01-01T00:00:00Z', 'failed')).not.toBe(status('2026-01-01T00:00:00Z', 'ready'));
});

test('the mark of a UID is the one that stored ledgers hold', () => {
  expect(markOfUid('6f1c2a9e-0b7d-4c55-9a31-2e8d7c4b5a60')).toBe(176630550);
});
