// Objects as a mature controller leaves them, at three sizes.
import { createHash } from 'node:crypto';

export type Size = 'tiny' | 'typical' | 'huge';

export interface Version {
  apiVersion: string;
  namespace: string;
  name: string;
  size: Size;
  generation: number;
  observedGeneration: number;
}

export const KIND = 'Application';
export const CONTROLLER = 'application-controller';
/** Entries of status.inventory that make about 4.5 KB and 500 KB. */
const INVENTORY = { typical: 12, huge: 5400 };

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');
const timeOf = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');

/** The fieldsV1 of whoever wrote all of this value. Lists are atomic. */
function fieldsOf(value: unknown): object {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return {};
  return { '.': {}, ...Object.fromEntries(Object.entries(value).map(([key, inner]) => [`f:${key}`, fieldsOf(inner)])) };
}

function specOf({ name, namespace, generation }: Version): object {
  return {
    interval: '10m0s',
    timeout: '5m0s',
    prune: true,
    path: `./clusters/production/${namespace}/${name}`,
    sourceRef: { kind: 'GitRepository', name: 'platform', namespace },
    dependsOn: [{ name: 'infrastructure' }, { name: 'certificates' }],
    values: { replicas: 3, image: { repository: `registry.example/${name}`, tag: `1.${generation}.0` } },
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '512Mi' } },
  };
}

export function statusOf({ name, namespace, size, observedGeneration }: Version, atMs: number): object {
  const revision = `main@sha256:${digestOf(`${name}${observedGeneration}`)}`;
  const condition = { status: 'True', observedGeneration, lastTransitionTime: timeOf(atMs) };
  if (size === 'tiny') return { observedGeneration, conditions: [{ type: 'Ready', ...condition }] };
  const conditions = ['Ready', 'Healthy', 'Released', 'SourceVerified'].map((type) => ({
    type,
    ...condition,
    reason: 'ReconciliationSucceeded',
    message: `Applied revision: ${revision}`,
  }));
  const entries = Array.from({ length: INVENTORY[size] }, (_, index) => ({
    id: `${namespace}_${name}-component-${index}_apps_Deployment`,
    apiVersion: 'apps/v1',
  }));
  return { observedGeneration, conditions, lastAppliedRevision: revision, inventory: { entries } };
}

/** The object as the API server would store it. */
export function storedObject(version: Version): object {
  const { apiVersion, namespace, name, size, generation, observedGeneration } = version;
  const now = Date.now();
  const answeredAt = generation === observedGeneration ? now : now - 60_000;
  const spec = size === 'tiny' ? { generation } : specOf(version);
  const status = statusOf(version, answeredAt);
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': 'platform', team: namespace };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ spec }) };
  const user = size === 'tiny' ? {} : { labels, annotations };
  const entry = { apiVersion, operation: 'Update', fieldsType: 'FieldsV1' };
  const managedFields = [
    {
      ...entry,
      manager: 'kubectl',
      time: timeOf(now),
      fieldsV1: { 'f:metadata': fieldsOf(user), 'f:spec': fieldsOf(spec) },
    },
    {
      ...entry,
      manager: CONTROLLER,
      time: timeOf(answeredAt),
      subresource: 'status',
      fieldsV1: { 'f:status': fieldsOf(status) },
    },
  ];
  const uid = digestOf(`${namespace}/${name}`).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
  const metadata = {
    namespace,
    name,
    uid,
    generation,
    creationTimestamp: '2025-01-01T00:00:00Z',
    ...user,
    managedFields,
  };
  return { apiVersion, kind: KIND, metadata, spec, status };
}
