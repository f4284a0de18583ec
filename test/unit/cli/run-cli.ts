import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, repoRoot } from '../../support/process.ts';

/** Runs the CLI from source, in a new folder that holds `files`. */
export async function runCli(args: string[], files: Record<string, string> = {}, input = '') {
  const cwd = mkdtempSync(join(tmpdir(), 'cli-'));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    return await attempt(process.execPath, [join(repoRoot, 'operator/main.ts'), ...args], { cwd, input });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
