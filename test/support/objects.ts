import { api, ApiError } from './api.ts';
import { onCleanup } from './cleanup.ts';
import { eventually } from './wait.ts';

/** Any manifest or live object serves as a reference to itself. */
export interface Ref {
  apiVersion: string;
  kind: string;
  metadata?: { name?: string | undefined; namespace?: string | undefined; [field: string]: any };
  [field: string]: any;
}

export interface WriteOptions {
  manager?: string;
  subresource?: string;
}

const kindsByApiVersion = {
  v1: ['ConfigMap', 'Endpoints', 'Event', 'Namespace', 'Node', 'Pod', 'Secret', 'Service', 'ServiceAccount'],
  'admissionregistration.k8s.io/v1': [
    'MutatingWebhookConfiguration',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
    'ValidatingWebhookConfiguration',
  ],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'apps/v1': ['DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet'],
  'batch/v1': ['Job'],
  'coordination.k8s.io/v1': ['Lease'],
  'policy/v1': ['PodDisruptionBudget'],
  'rbac.authorization.k8s.io/v1': ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'],
  'watchpolicy.dev/v1alpha1': ['WatchIncident', 'WatchPolicy'],
};

/** Refers to an object of a well-known kind, or without a name to all of them. */
export function ref(kind: string, namespace?: string, name?: string): Ref {
  const apiVersion = Object.entries(kindsByApiVersion).find(([, kinds]) => kinds.includes(kind))?.[0];
  if (!apiVersion) throw new Error(`ref() does not know ${kind}: write {apiVersion, kind, metadata} out`);
  return { apiVersion, kind, metadata: { namespace, name } };
}

const collections = new Map<string, { name: string; namespaced: boolean }>();

async function collectionUrl({ apiVersion, kind, metadata }: Ref): Promise<string> {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const key = `${apiVersion}/${kind}`;
  if (!collections.has(key)) {
    const { resources } = await api('GET', root);
    const found = resources.find((resource: any) => resource.kind === kind && !resource.name.includes('/'));
    if (!found) throw new ApiError(404, `${apiVersion} has no kind ${kind}`);
    collections.set(key, found);
  }
  const { name, namespaced } = collections.get(key)!;
  return namespaced && metadata?.namespace ? `${root}/namespaces/${metadata.namespace}/${name}` : `${root}/${name}`;
}

export async function urlOf(object: Ref, subresource?: string): Promise<string> {
  if (!object.metadata?.name) throw new Error(`This ${object.kind} has no name`);
  return [await collectionUrl(object), object.metadata.name, subresource].filter(Boolean).join('/');
}

async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

export async function get(object: Ref): Promise<any> {
  return api('GET', await urlOf(object));
}

export function find(object: Ref): Promise<any> {
  return unlessMissing(get(object));
}

export async function list(kind: Ref, query: Record<string, string> = {}): Promise<any[]> {
  const { items } = await api('GET', `${await collectionUrl(kind)}?${new URLSearchParams(query).toString()}`);
  return items.map((item: object) => ({ apiVersion: kind.apiVersion, kind: kind.kind, ...item }));
}

export async function create(object: Ref, { manager = 'lab' }: WriteOptions = {}): Promise<any> {
  return api('POST', `${await collectionUrl(object)}?fieldManager=${manager}`, { body: object });
}

/** A JSON merge patch, or a JSON patch if `body` is an array. */
export async function patch(
  object: Ref,
  body: object,
  { manager = 'lab', subresource }: WriteOptions = {},
): Promise<any> {
  const contentType = `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`;
  return api('PATCH', `${await urlOf(object, subresource)}?fieldManager=${manager}`, { body, contentType });
}

/** Asks for deletion and does not wait for it. A missing object is fine. */
export async function remove(object: Ref): Promise<void> {
  await unlessMissing(urlOf(object).then((url) => api('DELETE', `${url}?propagationPolicy=Background`)));
}

/** Server-side apply, forced. A CRD is served by the time this returns. */
export async function apply(object: Ref, { manager = 'lab', subresource }: WriteOptions = {}): Promise<any> {
  const url = `${await urlOf(object, subresource)}?fieldManager=${manager}&force=true`;
  const applied = await api('PATCH', url, { body: object, contentType: 'application/apply-patch+yaml' });
  if (object.kind.startsWith('ClusterRole')) onCleanup(() => remove(object));
  if (object.kind === 'CustomResourceDefinition') {
    const { group, names, versions } = applied.spec;
    const version = versions.find((candidate: any) => candidate.storage).name;
    await eventually(() => list({ apiVersion: `${group}/${version}`, kind: names.kind }, { limit: '1' }));
  }
  return applied;
}

export async function applyAll(objects: Ref[], options: WriteOptions = {}): Promise<any[]> {
  const applied = [];
  for (const object of objects) applied.push(await apply(object, options));
  return applied;
}
