// Builds of the Go and Java test controllers, cached under .tools/frameworks by the hash of their source.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { repoRoot, run, toolsDir } from '../support/process.ts';

const sourceOf = (framework: string): string => path.join(repoRoot, 'test/controllers', framework);

async function buildGo(output: string): Promise<void> {
  const build = ['go', 'build', '-ldflags=-s -w', '-o', path.join(output, 'manager'), '.'];
  await run('nice', build, { cwd: sourceOf('go'), env: { CGO_ENABLED: '0' } });
}

const JAVA_MODULES = 'java.desktop,java.logging,java.naming,java.net.http,java.sql,jdk.httpserver,jdk.unsupported';

/** Maven works on a copy, so that it leaves nothing in the source tree. The runtime is cut from the JDK at hand. */
async function buildJava(output: string): Promise<void> {
  await fs.cp(sourceOf('java'), output, { recursive: true });
  const goals = ['compiler:compile', 'dependency:copy-dependencies'];
  await run('nice', ['mvn', '--batch-mode', '--quiet', ...goals], {
    cwd: output,
    env: { MAVEN_OPTS: '-XX:TieredStopAtLevel=1' },
  });
  await run(
    'nice',
    ['jlink', '--add-modules', JAVA_MODULES, '--no-header-files', '--no-man-pages', '--output', 'runtime'],
    { cwd: output },
  );
}

export const builders = { go: buildGo, java: buildJava };
export type Framework = keyof typeof builders;

async function outputOf(framework: Framework): Promise<string> {
  const hash = createHash('sha256').update(await fs.readFile(import.meta.filename));
  const sources = await Array.fromAsync(fs.glob(path.join(sourceOf(framework), '**/*.*')));
  for (const file of sources.sort()) hash.update(await fs.readFile(file));
  return path.join(toolsDir, 'frameworks', `${framework}-${hash.digest('hex').slice(0, 12)}`);
}

/** Needs the network, so it cannot run inside the lab. */
export async function build(framework: Framework): Promise<void> {
  const output = await outputOf(framework);
  if (existsSync(output)) return;
  console.error(`Building the ${framework} test controller`);
  const draft = `${output}.draft`;
  await fs.rm(draft, { recursive: true, force: true });
  await builders[framework](draft);
  await fs.rename(draft, output);
}

/** The folder of a finished build. */
export async function built(framework: Framework): Promise<string> {
  const output = await outputOf(framework);
  if (!existsSync(output)) throw new Error(`Outside the lab, first run: node test/frameworks/prepare.ts ${framework}`);
  return output;
}
