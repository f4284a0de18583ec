import { holds, objectsOf, type Samples } from './samples.ts';

const make = objectsOf('cert-manager.io/v1');

export const certificate = (namespace: string, name: string, issuer: string, spec: object = {}) =>
  make('Certificate', namespace, name, {
    secretName: name,
    dnsNames: ['example.test'],
    privateKey: { algorithm: 'ECDSA' },
    issuerRef: { name: issuer },
    ...spec,
  });

export const certManager: Samples = {
  healthy: (namespace, name) => [
    make('Issuer', namespace, 'own', { selfSigned: {} }),
    certificate(namespace, name, 'own'),
  ],
  change: (number) => ({ spec: { dnsNames: [`host-${number}.example.test`] } }),
  isAnswered: (live) => holds(live, 'Ready'),
  troubled: (namespace) => [
    certificate(namespace, 'no-issuer', 'missing'),
    make('Issuer', namespace, 'no-key', { ca: { secretName: 'missing' } }),
    { ...make('ClusterIssuer', namespace, 'no-key', { ca: { secretName: 'missing' } }), metadata: { name: 'no-key' } },
  ],
  right: { group: '', resource: 'secrets' },
};
