// Images as OCI layout folders, which both buildah and containerd read, so the lab needs no registry.
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { labDir, run } from '../support/process.ts';

/** Path in the image to a host file or folder, literal content, or a symbolic link. */
export type Files = Record<string, string | { content: string } | { link: string }>;

export interface Layer {
  files: Files;
  env?: Record<string, string>;
  entrypoint?: string[];
  cmd?: string[];
  user?: string;
}

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

interface Manifest {
  config: Descriptor;
  layers: Descriptor[];
}

interface ImageConfig {
  config: { Env?: string[] };
  rootfs: { diff_ids: string[] };
}

const media = 'application/vnd.oci.image';
const blobPath = (digest: string): string => path.join('blobs', ...digest.split(':'));

async function readJson<T>(layout: string, file: string): Promise<T> {
  return JSON.parse(await fs.readFile(path.join(layout, file), 'utf8'));
}

async function readImage(layout: string): Promise<{ descriptor: Descriptor; manifest: Manifest; config: ImageConfig }> {
  const index = await readJson<{ manifests: [Descriptor] }>(layout, 'index.json');
  const [descriptor] = index.manifests;
  const manifest = await readJson<Manifest>(layout, blobPath(descriptor.digest));
  return { descriptor, manifest, config: await readJson(layout, blobPath(manifest.config.digest)) };
}

async function addBlob(layout: string, type: string, data: string | Buffer): Promise<Descriptor> {
  const digest = `sha256:${createHash('sha256').update(data).digest('hex')}`;
  await fs.writeFile(path.join(layout, blobPath(digest)), data);
  return { mediaType: `${media}.${type}`, digest, size: Buffer.byteLength(data) };
}

export function scratchDir(): ReturnType<typeof fs.mkdtempDisposable> {
  return fs.mkdtempDisposable(path.join(os.tmpdir(), 'watchpolicy-'));
}

async function place(target: string, source: Files[string]): Promise<void> {
  await fs.mkdir(path.dirname(target), { recursive: true });
  if (typeof source === 'string')
    await fs.cp(await fs.realpath(source), target, { recursive: true, verbatimSymlinks: true });
  else if ('link' in source) await fs.symlink(source.link, target);
  else await fs.writeFile(target, source.content, { mode: 0o755 });
}

/** The same files always give the same bytes, so an image's digest names its content. */
async function archive(files: Files): Promise<Buffer> {
  await using scratch = await scratchDir();
  const [root, tar] = [path.join(scratch.path, 'root'), path.join(scratch.path, 'layer.tar')];
  await fs.mkdir(path.join(root, 'tmp'), { recursive: true });
  await fs.chmod(path.join(root, 'tmp'), 0o1777);
  for (const [target, source] of Object.entries(files)) await place(path.join(root, target), source);
  const reproducible = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner', '--mode=a+rX'];
  await run('tar', [...reproducible, '-C', root, '-cf', tar, '.']);
  return await fs.readFile(tar);
}

/** Writes into the folder `layout` an image made of one layer, on top of the image in the folder `base`. */
export async function writeImage(layout: string, layer: Layer, base?: string): Promise<void> {
  await fs.mkdir(path.join(layout, 'blobs/sha256'), { recursive: true });
  const parent = base ? await readImage(base) : undefined;
  const inherited = parent?.manifest.layers ?? [];
  for (const { digest } of inherited) {
    await fs.symlink(path.resolve(base ?? '', blobPath(digest)), path.join(layout, blobPath(digest)));
  }
  const added = await addBlob(layout, 'layer.v1.tar', await archive(layer.files));
  const env = Object.entries(layer.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const settings = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: {
      Env: [...(parent?.config.config.Env ?? []), ...env],
      Entrypoint: layer.entrypoint,
      Cmd: layer.cmd,
      User: layer.user,
    },
    rootfs: { type: 'layers', diff_ids: [...(parent?.config.rootfs.diff_ids ?? []), added.digest] },
  };
  const config = await addBlob(layout, 'config.v1+json', JSON.stringify(settings));
  const body = { schemaVersion: 2, mediaType: `${media}.manifest.v1+json`, config, layers: [...inherited, added] };
  const manifest = await addBlob(layout, 'manifest.v1+json', JSON.stringify(body));
  await fs.writeFile(path.join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
  await fs.writeFile(path.join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
}

async function ctr(...args: string[]): Promise<string[]> {
  return (await run('ctr', ['--namespace', 'k8s.io', ...args])).split('\n');
}

/** Gives the lab's node the image in `layout`, sending only what it lacks. The tag defaults to the content's hash. */
export async function loadImage(layout: string, name: string, tag?: string): Promise<string> {
  const lock = path.join(labDir(), 'images.lock');
  const { descriptor, manifest } = await readImage(layout);
  const reference = `localhost/${name}:${tag ?? descriptor.digest.slice(-12)}`;
  if ((await ctr('images', 'list', '--quiet')).includes(reference)) return reference;

  await using scratch = await scratchDir();
  const named = { ...descriptor, annotations: { 'io.containerd.image.name': reference } };
  await fs.writeFile(path.join(scratch.path, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [named] }));
  const present = new Set(await ctr('content', 'list', '--quiet'));
  const needed = [descriptor, manifest.config, ...manifest.layers].filter(({ digest }) => !present.has(digest));
  const tar = path.join(scratch.path, 'image.tar');
  const members = ['oci-layout', ...needed.map(({ digest }) => blobPath(digest))];
  await run('tar', ['--dereference', '-cf', tar, '-C', scratch.path, 'index.json', '-C', layout, ...members]);
  // Two imports that unpack the same layer at once would collide.
  await run('flock', [lock, 'ctr', '--namespace', 'k8s.io', 'images', 'import', tar]);
  return reference;
}
