import type { Ref } from '../../support/index.ts';
import { fluxServer } from './flux-server.ts';
import { objectsOf, type Samples } from './samples.ts';

const make = objectsOf('argoproj.io/v1alpha1');
const server = 'https://kubernetes.default.svc';
const PAUSED = { 'argocd.argoproj.io/skip-reconcile': 'true' };

async function application(namespace: string, name: string, source: object = {}, spec: object = {}): Promise<Ref> {
  const repoURL = `http://${(await fluxServer()).address}/git`;
  return make('Application', namespace, name, {
    project: 'samples',
    source: { repoURL, path: 'app', ...source },
    destination: { server, namespace },
    ...spec,
  });
}

export const argoCd: Samples = {
  healthy: async (namespace, name) => [
    make('AppProject', namespace, 'samples', { sourceRepos: ['*'], destinations: [{ server, namespace: '*' }] }),
    await application(namespace, name),
  ],
  // The same folder by another name.
  change: (number) => ({ spec: { source: { path: `${'./'.repeat(number)}app` } } }),
  isAnswered: ({ spec, status }) =>
    status?.sync?.comparedTo?.source?.path === spec.source.path && status.sync.status !== 'Unknown',
  async troubled(namespace) {
    const { address } = await fluxServer();
    return Promise.all([
      application(namespace, 'no-project', {}, { project: 'missing' }),
      application(namespace, 'no-branch', { targetRevision: 'missing' }),
      application(namespace, 'silent-server', { repoURL: `http://${address}/silent` }),
      // Argo CD leaves the empty values out of what it says it compared.
      application(namespace, 'empty-values', { targetRevision: '', directory: { recurse: false } }),
    ]);
  },
  pause: { metadata: { annotations: PAUSED } },
  right: { group: 'argoproj.io', resource: 'applications' },
};
