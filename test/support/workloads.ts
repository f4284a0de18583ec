import assert from 'node:assert/strict';
import { api } from './api.ts';
import { get, list, ref, urlOf, type Ref } from './objects.ts';
import { eventually, type WaitOptions } from './wait.ts';

export interface DeploymentOptions {
  namespace: string;
  name: string;
  image: string;
  replicas?: number;
  /** Merged into the one container, which is named `manager`. */
  container?: object;
  /** Merged into the pod spec. */
  pod?: object;
}

/** A Deployment whose pods have the label `app: NAME`. */
export function deployment({ namespace, name, image, replicas = 1, container, pod }: DeploymentOptions): Ref {
  const labels = { app: name };
  // Without a request, a pod gets next to no CPU on a busy node.
  const resources = { requests: { cpu: '10m' } };
  const containers = [{ name: 'manager', image, imagePullPolicy: 'Never', resources, ...container }];
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 1, containers, ...pod } };
  return { ...ref('Deployment', namespace, name), spec: { replicas, selector: { matchLabels: labels }, template } };
}

export interface ServiceAccountOptions {
  namespace: string;
  name: string;
  rules: object[];
  clusterWide?: boolean;
}

/** A ServiceAccount with its role and binding. Name it in the pod's `serviceAccountName`. */
export function serviceAccount({ namespace, name, rules, clusterWide }: ServiceAccountOptions): Ref[] {
  const role = clusterWide ? ref('ClusterRole', undefined, `${namespace}-${name}`) : ref('Role', namespace, name);
  const binding = {
    ...role,
    kind: `${role.kind}Binding`,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: role.kind, name: role.metadata?.name },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  };
  return [ref('ServiceAccount', namespace, name), { ...role, rules }, binding];
}

/** Waits until all of a workload's pods are of its latest template and ready. */
export function rolledOut(workload: Ref, options?: WaitOptions): Promise<any> {
  return eventually(async () => {
    const live = await get(workload);
    const { status } = live;
    const isDaemonSet = live.kind === 'DaemonSet';
    const wanted = isDaemonSet ? status.desiredNumberScheduled : live.spec.replicas;
    const counts = isDaemonSet
      ? [status.currentNumberScheduled, status.updatedNumberScheduled, status.numberReady]
      : [status.replicas, status.updatedReplicas, status.readyReplicas];
    const isDone =
      status.observedGeneration >= live.metadata.generation && counts.every((count = 0) => count === wanted);
    assert(isDone, `${live.kind} ${live.metadata.name} has not rolled out: ${JSON.stringify(status)}`);
    return live;
  }, options);
}

/** The pods of a Deployment, or of another kind of workload, without those that are being deleted. */
export async function podsOf(namespace: string, name: string, kind = 'Deployment'): Promise<any[]> {
  const { spec } = await get(ref(kind, namespace, name));
  const labelSelector = Object.entries<string>(spec.selector.matchLabels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
  const pods = await list(ref('Pod', namespace), { labelSelector });
  return pods.filter((pod) => !pod.metadata.deletionTimestamp);
}

/** `query` takes the API's own options, such as `container`, `previous` and `tailLines`. */
export async function logsOf(pod: Ref, query: Record<string, string> = {}): Promise<string> {
  return api('GET', `${await urlOf(pod, 'log')}?${new URLSearchParams(query).toString()}`);
}
