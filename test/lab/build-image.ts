// Builds the Dockerfile with buildah into the given folder, on stand-ins for its base images, as no registry is assumed.
// Runs outside the lab, because the build stage installs npm packages.
import fs from 'node:fs/promises';
import path from 'node:path';
import { repoRoot, run, toolsDir } from '../support/process.ts';
import { baseImage } from './base-images.ts';
import { scratchDir, writeImage, type Layer } from './oci.ts';

/** npm, set up to reach the same registry as the host's. */
async function npmLayer(): Promise<Layer> {
  const layer = {
    files: {
      '/usr/local/lib/node_modules/npm': path.join(toolsDir, 'base/lib/node_modules/npm'),
      '/usr/local/bin/npm': { link: '../lib/node_modules/npm/bin/npm-cli.js' },
    },
    env: {
      npm_config_registry: (await run('npm', ['config', 'get', 'registry'])).trim(),
      npm_config_cache: '/npm-cache',
      npm_config_prefer_offline: 'true',
    },
  };
  const authorities = process.env['NODE_EXTRA_CA_CERTS'];
  if (!authorities) return layer;
  return { files: { ...layer.files, '/ca.pem': authorities }, env: { ...layer.env, NODE_EXTRA_CA_CERTS: '/ca.pem' } };
}

const output = path.resolve(process.argv[2] ?? path.join(toolsDir, 'images/watchpolicy'));
const npmCache = path.join(toolsDir, 'cache/npm');
await using scratch = await scratchDir();
const inScratch = (name: string): string => path.join(scratch.path, name);

const node = await baseImage('node');
await writeImage(inScratch('builder'), await npmLayer(), node);
await fs.writeFile(inScratch('policy.json'), JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
await fs.writeFile(
  inScratch('containers.conf'),
  `[engine]\nhelper_binaries_dir = ["${toolsDir}/buildah/lib/podman"]\n`,
);
await fs.mkdir(npmCache, { recursive: true });
await fs.rm(output, { recursive: true, force: true });

// buildah keeps caches in fixed folders; a private mount namespace keeps them off the host.
// The host's resolver settings may live under /run, so they are put back.
const shadowHost = `set -e
resolver=$(readlink -f /etc/resolv.conf) settings=$(cat /etc/resolv.conf || true)
for dir in /run /var/lib /var/cache; do mount -t tmpfs tmpfs $dir; done
case $resolver in /run/*) mkdir -p "$(dirname "$resolver")" && echo "$settings" >"$resolver" ;; esac
exec "$@"`;
await run(
  'unshare',
  [
    ['--mount', 'sh', '-c', shadowHost, 'sh', path.join(toolsDir, 'buildah/bin/buildah')],
    ['--root', inScratch('storage'), '--runroot', inScratch('run'), '--storage-driver', 'vfs'],
    ['build', '--isolation', 'chroot', '--ulimit', 'nofile=4096:4096', '--ulimit', 'nproc=4096:4096'],
    ['--signature-policy', inScratch('policy.json'), '--volume', `${npmCache}:/npm-cache`],
    ['--build-arg', `BUILD_IMAGE=oci:${inScratch('builder')}`, '--build-arg', `RUNTIME_IMAGE=oci:${node}`],
    ['--tag', `oci:${output}`, repoRoot],
  ].flat(),
  { env: { CONTAINERS_CONF: inScratch('containers.conf'), TMPDIR: scratch.path } },
);
