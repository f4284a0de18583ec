import { randomBytes } from 'node:crypto';
import { onCleanup } from './cleanup.ts';
import { apply, list, patch, ref, remove } from './objects.ts';

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(3).toString('hex')}`;
}

async function deleteNamespace(name: string): Promise<void> {
  await remove(ref('Namespace', undefined, name));
  // With its operator gone, nobody else would release a policy. Either the CRD or the policy may be absent.
  const policies = await list(ref('WatchPolicy', name)).catch(() => []);
  await Promise.allSettled(policies.map((policy) => patch(policy, { metadata: { finalizers: null } })));
}

/** Creates a namespace with a unique name, which is deleted when the test file ends. */
export async function createNamespace(prefix: string, labels: Record<string, string> = {}): Promise<string> {
  const name = uniqueName(prefix);
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  onCleanup(() => deleteNamespace(name));
  // A pod made before the controller manager adds this account would be refused.
  await apply(ref('ServiceAccount', name, 'default'));
  return name;
}
