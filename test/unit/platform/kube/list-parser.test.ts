import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ListParser, MAX_OBJECT_BYTES } from '../../../../operator/platform/kube/list-parser.ts';

function read(text: string, chunkBytes: number) {
  const [parser, bytes, items] = [new ListParser(), Buffer.from(text), [] as unknown[]];
  for (let at = 0; at < bytes.length; at += chunkBytes) parser.push(bytes.subarray(at, at + chunkBytes), items);
  return { items, version: parser.end().resourceVersion };
}

const metadata = { resourceVersion: '7', nested: { list: [{}] } };

test('gives the items that JSON.parse gives, wherever the chunks end and the metadata stands', async () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', 'é', '😀') });
  const item = fc.record({ text: awkward, value: fc.json({ maxDepth: 3 }).map((text) => JSON.parse(text)) });
  const property = fc.property(fc.array(item), fc.integer({ min: 1, max: 99 }), fc.boolean(), (items, size, first) => {
    const text = first ? JSON.stringify({ metadata, items }, null, 1) : JSON.stringify({ items, kind: '[', metadata });
    expect(read(`${text}\n`, size)).toEqual({ items: JSON.parse(text).items, version: '7' });
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a list that is cut anywhere is no list, and its text is not quoted', () => {
  const text = JSON.stringify({ metadata, items: [{ a: 'secret' }, { b: [1] }] });
  for (let end = 0; end < text.length; end++) {
    expect(() => read(text.slice(0, end), 5)).toThrow(/^the list was cut off, or is not JSON$/);
  }
  expect(() => read(`${text.slice(0, -12)}{"kind":"Status"}`, 5)).toThrow('cut off');
});

test('refuses an item without an end', () => {
  expect(() => read(`{"items":[{"a":"${'x'.repeat(MAX_OBJECT_BYTES)}`, 65_536)).toThrow('bytes for one object');
});
