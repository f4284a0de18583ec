import { readFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import manifest from '../../../package.json' with { type: 'json' };
import { generatedFiles } from '../../../scripts/generate/files.ts';

const read = (path: string) => readFile(new URL(`../../../${path}`, import.meta.url), 'utf8');
const files = await generatedFiles();

test.each([...files.keys()])('%s is what `make generate` writes', async (path) => {
  expect(await read(path)).toBe(files.get(path));
});

test('the chart has the version of the program, by which its hook tells stale CRDs', async () => {
  expect(parse(await read('chart/Chart.yaml'))).toMatchObject({
    version: manifest.version,
    appVersion: manifest.version,
  });
});

test("the editors' schema is standard JSON Schema that finds a misspelt field", () => {
  const accepts = new Ajv({ strict: true }).compile(JSON.parse(files.get('schemas/watchpolicy.json')!));
  const policy = (fields: object) => ({
    apiVersion: 'watchpolicy.dev/v1alpha1',
    kind: 'WatchPolicy',
    metadata: { name: 'a' },
    spec: { target: { name: 'a' }, kinds: [{ apiVersion: 'a.io/v1', kind: 'A', ...fields }] },
  });
  expect(accepts(policy({ resyncPeriod: '1m' }))).toBe(true);
  expect(accepts(policy({ resyncPeriods: '1m' }))).toBe(false);
});
