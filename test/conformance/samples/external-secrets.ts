import { objectsOf, type Samples } from './samples.ts';

const make = objectsOf('external-secrets.io/v1');
const provider = { fake: { data: [{ key: 'password', value: 'sample' }] } };

const externalSecret = (namespace: string, name: string, spec: object = {}) =>
  make('ExternalSecret', namespace, name, {
    secretStoreRef: { name: 'own' },
    data: [{ secretKey: 'password', remoteRef: { key: 'password' } }],
    ...spec,
  });

export const externalSecrets: Samples = {
  healthy: (namespace, name) => [make('SecretStore', namespace, 'own', { provider }), externalSecret(namespace, name)],
  change: (number) => ({ spec: { data: [{ secretKey: `change-${number}`, remoteRef: { key: 'password' } }] } }),
  isAnswered: ({ metadata, status }) => status?.syncedResourceVersion?.startsWith(`${metadata.generation}-`),
  troubled: (namespace) => [
    externalSecret(namespace, 'no-store', { secretStoreRef: { name: 'missing' } }),
    externalSecret(namespace, 'no-key', { data: [{ secretKey: 'a', remoteRef: { key: 'missing' } }] }),
    externalSecret(namespace, 'once', { refreshPolicy: 'CreatedOnce' }),
    externalSecret(namespace, 'often', { refreshInterval: '10s' }),
    // A store of another class, and what reads from it, get no status.
    make('SecretStore', namespace, 'other-class', { provider, controller: 'other' }),
    externalSecret(namespace, 'other-class', { secretStoreRef: { name: 'other-class' } }),
    { ...make('ClusterSecretStore', namespace, 'shared', { provider }), metadata: { name: 'shared' } },
  ],
  right: { group: '', resource: 'secrets' },
};
