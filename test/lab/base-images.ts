// Stand-ins for the usual base images, made from the pinned tools and cached under .tools/images.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { attempt, run, toolsDir } from '../support/process.ts';
import { writeImage, type Files, type Layer } from './oci.ts';

export type BaseName = 'busybox' | 'node' | 'python';

/** The shared libraries that programs need. Those under `prefix` move to /usr/local, as the programs do. */
export async function librariesOf(programs: string[], prefix?: string): Promise<Files> {
  const { stdout } = await attempt('ldd', programs);
  const files: Files = {};
  for (const [, found = ''] of stdout.matchAll(/(\/\S+) \(0x/g)) {
    const library = path.normalize(found);
    files[prefix && library.startsWith(prefix) ? library.replace(prefix, '/usr/local') : library] = library;
  }
  return files;
}

async function busybox(): Promise<Layer> {
  const program = (
    await run('sh', ['-c', 'PATH="$0:$PATH" command -v busybox', path.join(toolsDir, 'runtime/bin')])
  ).trim();
  const applets = (await run(program, ['--list']))
    .trim()
    .split('\n')
    .filter((applet) => applet !== 'busybox');
  const files: Files = {
    ...Object.fromEntries(applets.map((applet) => [`/bin/${applet}`, { link: 'busybox' }])),
    ...(await librariesOf([program])),
    '/bin/busybox': program,
    '/usr/bin/env': { link: '/bin/busybox' },
    '/etc/passwd': { content: 'root:x:0:0::/tmp:/bin/sh\nnonroot:x:65532:65532::/tmp:/bin/sh\n' },
  };
  return { files, env: { PATH: '/usr/local/bin:/usr/bin:/bin' }, cmd: ['sleep', '2147483647'] };
}

async function node(): Promise<Layer> {
  const prefix = path.join(toolsDir, 'base');
  const program = path.join(prefix, 'bin/node');
  return { files: { '/usr/local/bin/node': program, ...(await librariesOf([program], prefix)) }, cmd: ['node'] };
}

async function python(): Promise<Layer> {
  const prefix = path.join(toolsDir, 'python');
  const program = await fs.realpath(path.join(prefix, 'bin/python'));
  const library = path.join('lib', path.basename(program));
  const extensions = await Array.fromAsync(fs.glob(path.join(prefix, library, '**/*.so')));
  const files: Files = {
    ...(await librariesOf([program, ...extensions], prefix)),
    [`/usr/local/${library}`]: path.join(prefix, library),
    '/usr/local/bin/python': program,
    '/usr/local/bin/kopf': { content: '#!/usr/local/bin/python\nfrom kopf.cli import main\nmain(prog_name="kopf")\n' },
  };
  // The layer resets file times, which would make Python compile every module again at each start.
  const compile = ['-m', 'compileall', '-qq', '-f', '-j0', '--invalidation-mode', 'unchecked-hash'];
  await attempt(program, [...compile, path.join(prefix, library)]);
  return { files, env: { PYTHONUNBUFFERED: '1' }, cmd: ['python'] };
}

const recipes = {
  busybox: { toolSets: ['runtime'], layer: busybox },
  node: { toolSets: ['runtime', 'base'], layer: node },
  python: { toolSets: ['runtime', 'python'], layer: python },
};

async function fingerprint(toolSets: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const file of [import.meta.filename, ...toolSets.map((name) => path.join(toolsDir, name, '.pins'))]) {
    hash.update(await fs.readFile(file));
  }
  return hash.digest('hex').slice(0, 12);
}

/** The folder of a base image, built on first use. Every base has busybox's shell and tools. */
export async function baseImage(name: BaseName): Promise<string> {
  const { toolSets, layer } = recipes[name];
  const layout = path.join(toolsDir, 'images', `${name}-${await fingerprint(toolSets)}`);
  if (existsSync(layout)) return layout;
  const draft = `${layout}.${randomUUID()}`;
  await writeImage(draft, await layer(), name === 'busybox' ? undefined : await baseImage('busybox'));
  try {
    await fs.rename(draft, layout);
  } catch (error) {
    // Another test file may have built the same image meanwhile.
    if (!existsSync(layout)) throw error;
    await fs.rm(draft, { recursive: true });
  }
  return layout;
}
