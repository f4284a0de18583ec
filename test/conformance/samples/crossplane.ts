import type { Ref } from '../../support/index.ts';
import { fluxServer } from './flux-server.ts';
import { holds, type Samples } from './samples.ts';

const versions = (description: string) => [
  { name: 'v1', served: true, referenceable: true, schema: { openAPIV3Schema: { type: 'object', description } } },
];

const definition = (name: string, kind: string): Ref => ({
  apiVersion: 'apiextensions.crossplane.io/v2',
  kind: 'CompositeResourceDefinition',
  metadata: { name: `${name}s.samples.example.test` },
  spec: { group: 'samples.example.test', names: { kind, plural: `${name}s` }, versions: versions('New') },
});

const packaged = (kind: string, name: string, image: string, annotations?: Record<string, string>): Ref => ({
  apiVersion: 'pkg.crossplane.io/v1',
  kind,
  metadata: { name, annotations },
  spec: { package: `${image}:v1.0.0` },
});

export const crossplane: Samples = {
  healthy: (_, name) => [definition(name, `X${name}`)],
  change: (number) => ({ spec: { versions: versions(`Change ${number}`) } }),
  isAnswered: (live) => holds(live, 'Established'),
  async troubled() {
    const missing = `${(await fluxServer()).address}/samples/missing`;
    return [
      // Another has this kind, so its CRD is never established.
      definition('clash', 'Xfirst'),
      packaged('Provider', 'missing', missing),
      packaged('Function', 'missing', missing),
      packaged('Configuration', 'paused', missing, { 'crossplane.io/paused': 'true' }),
    ];
  },
  right: { group: 'apiextensions.k8s.io', resource: 'customresourcedefinitions' },
};
