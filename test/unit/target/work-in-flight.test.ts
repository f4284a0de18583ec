import { expect, test } from 'vitest';
import { workInFlight } from '../../../operator/target/work-in-flight.ts';

const backups = { apiVersion: 'example.com/v1', kind: 'Backup', plural: 'backups', namespaced: true };
const running = { metadata: { namespace: 'tenant', name: 'nightly' }, status: { phase: 'Running' } };

test.for<[string, object, string | undefined]>([
  ['the whole cluster', { managedNamespaces: [] }, 'WorkInFlight'],
  ['readNamespaces', { readNamespaces: ['tenant'] }, 'WorkInFlight'],
  ['readNamespaces of *', { readNamespaces: ['*'] }, 'WorkInFlight'],
  ['nudgeNamespaces', { nudgeNamespaces: ['tenant'] }, 'WorkInFlight'],
  ['no namespace that we may not read', { readNamespaces: ['other'] }, undefined],
])('work in flight is looked for in %s', async ([, reach, gate]) => {
  const config = { managedNamespaces: ['ops'], readNamespaces: [], nudgeNamespaces: [], ...reach };
  const kube = { list: (_kind, { namespace = 'tenant' }) => (namespace === 'tenant' ? [running] : []) };
  const context = {
    policy: { spec: { kinds: [backups], restart: { holdWhen: 'object.status.phase == "Running"' } } },
    target: { key: { namespace: 'ops' }, profile: {} },
    kinds: [{ rule: backups, resource: backups, namespaces: undefined }],
    targetMay: async () => true,
  };
  expect((await workInFlight({ kube, config } as any, context as any))?.gate).toBe(gate);
});
