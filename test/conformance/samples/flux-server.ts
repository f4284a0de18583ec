// What Flux fetches: a git repository, an archive of it, a chart, a registry, a bucket, and a path that never answers.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { stringify } from 'yaml';
import { deployment, labDir, ref } from '../../support/index.ts';

const NODE_ADDRESS = '10.88.0.1';

const FILES = {
  'app/settings.yaml': ref('ConfigMap', undefined, 'settings'),
  'never-ready/app.yaml': deployment({ namespace: 'default', name: 'never-ready', image: 'localhost/missing' }),
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
  'chart/templates/settings.yaml': { ...ref('ConfigMap', undefined, '{{ .Release.Name }}'), data: { a: 'b' } },
};

export interface FluxServer {
  /** HOST:PORT. It serves /git, any image, the empty bucket `empty`, and /silent, which never answers. */
  address: string;
  /** A source's `status.artifact`. */
  artifact(name: 'repository' | 'chart'): object;
  /** Images whose next request gets no answer. */
  hanging: Set<string>;
}

function commitFiles(): string {
  const folder = fs.mkdtempSync(path.join(labDir(), 'flux-'));
  for (const [file, content] of Object.entries(FILES)) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), stringify(content));
  }
  const git = ['-C', folder, '-c', 'user.name=lab', '-c', 'user.email=lab@example.test'];
  for (const command of ['init -q -b master', 'add .', 'commit -q -m Samples']) {
    execFileSync('git', [...git, ...command.split(' ')]);
  }
  return folder;
}

/** Git's smart HTTP protocol: first the list of references, then the pack. */
function serveGit(folder: string, request: http.IncomingMessage, response: http.ServerResponse): void {
  const isListing = request.method === 'GET';
  response.setHeader('content-type', `application/x-git-upload-pack-${isListing ? 'advertisement' : 'result'}`);
  if (isListing) response.write('001e# service=git-upload-pack\n0000');
  const git = spawn('git', ['upload-pack', '--stateless-rpc', ...(isListing ? ['--advertise-refs'] : []), folder]);
  request.pipe(git.stdin).on('error', () => response.destroy());
  git.stdout.pipe(response);
}

const digestOf = (content: Buffer | string): string => `sha256:${createHash('sha256').update(content).digest('hex')}`;

/** A registry in which every image has this one layer. */
function serveImage(layer: Buffer, isBlob: boolean, response: http.ServerResponse): void {
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const blob = {
    mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip',
    digest: digestOf(layer),
    size: layer.length,
  };
  const body = isBlob ? layer : JSON.stringify({ schemaVersion: 2, mediaType, config: blob, layers: [blob] });
  const headers = { 'content-type': mediaType, 'content-length': body.length, 'docker-content-digest': digestOf(body) };
  response.writeHead(200, headers).end(body);
}

async function start(): Promise<FluxServer> {
  const folder = commitFiles();
  const archive = (...paths: string[]): Buffer => execFileSync('tar', ['-C', folder, '-cz', ...paths]);
  const archives: Record<string, Buffer> = { repository: archive('app', 'never-ready'), chart: archive('chart') };
  const hanging = new Set<string>();
  const server = http.createServer((request, response) => {
    const [, first = '', second = '', third] = (request.url ?? '').split('/');
    if (hanging.delete(second)) return;
    if (first === 'git') serveGit(folder, request, response);
    else if (first === 'v2' && second !== 'missing') serveImage(archives['repository']!, third === 'blobs', response);
    else if (first === 'empty' && /^($|\?)/.test(second)) response.end('<ListBucketResult></ListBucketResult>');
    else if (first !== 'silent') response.writeHead(archives[first] ? 200 : 404).end(archives[first]);
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, NODE_ADDRESS).unref(), 'listening');
  const address = `${NODE_ADDRESS}:${(server.address() as AddressInfo).port}`;
  const artifact = (name: string): object => ({
    url: `http://${address}/${name}`,
    path: name,
    revision: '1.0.0',
    digest: digestOf(archives[name]!),
    lastUpdateTime: new Date().toISOString(),
  });
  return { address, artifact, hanging };
}

let started: Promise<FluxServer> | undefined;

export function fluxServer(): Promise<FluxServer> {
  return (started ??= start());
}
