// Writes the CRDs, the JSON Schemas, the chart's values and the reference pages from their sources.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { generatedFiles } from './generate/files.ts';

for (const [file, text] of await generatedFiles()) {
  const path = resolve(import.meta.dirname, '..', file);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}
