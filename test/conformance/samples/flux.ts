import { apply, patch, type Ref } from '../../support/index.ts';
import { fluxServer } from './flux-server.ts';
import { holds, objectsOf, type Samples } from './samples.ts';

export const source = objectsOf('source.toolkit.fluxcd.io/v1');
const interval = '1h';
const common = { isAnswered: (live: any) => holds(live, 'Ready'), pause: { spec: { suspend: true } } };

/** A source that is ready without source-controller, which may be under test itself. */
async function readySource(object: Ref, artifact: 'repository' | 'chart'): Promise<void> {
  const { metadata } = await apply({ ...object, spec: { ...object.spec, interval, suspend: true } });
  const observedGeneration = metadata.generation;
  const ready = { type: 'Ready', status: 'True', reason: 'Succeeded', message: '', observedGeneration };
  const conditions = [{ ...ready, lastTransitionTime: metadata.creationTimestamp }];
  const status = { observedGeneration, conditions, artifact: (await fluxServer()).artifact(artifact) };
  await patch(object, { status }, { subresource: 'status' });
}

export const fluxSource: Samples = {
  ...common,
  healthy: async (namespace, name) => [
    source('GitRepository', namespace, name, { interval, url: `http://${(await fluxServer()).address}/git` }),
  ],
  change: (number) => ({ spec: { ignore: `change-${number}` } }),
  async troubled(namespace) {
    const { address } = await fluxServer();
    return [
      source('GitRepository', namespace, 'silent-server', { interval, url: `http://${address}/silent` }),
      source('OCIRepository', namespace, 'missing', { interval, url: `oci://${address}/missing`, insecure: true }),
      source('Bucket', namespace, 'silent-server', {
        interval,
        endpoint: address,
        bucketName: 'silent',
        insecure: true,
      }),
      source('HelmRepository', namespace, 'missing', { interval, url: `http://${address}/missing` }),
      source('HelmRepository', namespace, 'static', { type: 'oci', url: `oci://${address}/static` }),
    ];
  },
  right: { group: 'source.toolkit.fluxcd.io', resource: 'gitrepositories/status' },
};

function kustomization(namespace: string, name: string, spec: object): Ref {
  const sourceRef = { kind: 'GitRepository', name: 'repository' };
  const defaults = { interval, prune: true, targetNamespace: namespace, sourceRef, path: 'app' };
  return objectsOf('kustomize.toolkit.fluxcd.io/v1')('Kustomization', namespace, name, { ...defaults, ...spec });
}

export const fluxKustomize: Samples = {
  ...common,
  prepare: ({ sampleNamespace }) =>
    readySource(source('GitRepository', sampleNamespace, 'repository', { url: 'http://localhost' }), 'repository'),
  healthy: (namespace, name) => [kustomization(namespace, name, { namePrefix: `${name}-` })],
  change: (number) => ({ spec: { commonMetadata: { labels: { change: String(number) } } } }),
  troubled: (namespace) => [
    // One reconcile of this lasts for the whole interval.
    kustomization(namespace, 'a-never-ready', { path: 'never-ready', wait: true }),
    kustomization(namespace, 'no-path', { path: 'missing' }),
    kustomization(namespace, 'no-dependency', { dependsOn: [{ name: 'missing' }] }),
  ],
  right: { group: 'kustomize.toolkit.fluxcd.io', resource: 'kustomizations/status' },
};

const release = (namespace: string, name: string, chart: string): Ref =>
  objectsOf('helm.toolkit.fluxcd.io/v2')('HelmRelease', namespace, name, {
    interval,
    timeout: '5m',
    chartRef: { kind: 'HelmChart', name: chart },
  });

export const fluxHelm: Samples = {
  ...common,
  prepare({ sampleNamespace }) {
    const spec = { chart: 'chart', sourceRef: { kind: 'GitRepository', name: 'missing' } };
    return readySource(source('HelmChart', sampleNamespace, 'chart', spec), 'chart');
  },
  healthy: (namespace, name) => [release(namespace, name, 'chart')],
  change: (number) => ({ spec: { values: { change: number } } }),
  troubled: (namespace) => [release(namespace, 'no-chart', 'missing')],
  right: { group: 'helm.toolkit.fluxcd.io', resource: 'helmreleases/status' },
};
