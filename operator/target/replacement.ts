// Looks, just before a disruption, for what lets a pod run on and would keep a new one from starting.
import type { KubeObject, Pod, Workload } from '../api/objects.ts';
import { PODS, SERVICE_ACCOUNTS, type Resource } from '../api/resources.ts';
import { formatSelector } from '../api/selector.ts';
import type { Hold } from '../model/gates.ts';
import { quotaRefusal, type LimitRange, type Quota } from '../model/quotas.ts';
import { takesNewPod, type Node } from '../model/scheduling.ts';
import type { Kube } from '../platform/kube/client.ts';
import { ignoring } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';

function core(kind: string, namespaced = true): Resource {
  return { apiVersion: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

const PRIORITY_CLASSES: Resource = {
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  plural: 'priorityclasses',
  namespaced: false,
};
const CANNOT_START = new Set(['CreateContainerConfigError', 'ErrImageNeverPull', 'ErrImagePull', 'ImagePullBackOff']);

export interface Replacement {
  workload: Workload;
  /** The pod that would go, and those that show how a new one would fare. */
  pod: Pod;
  siblings: Pod[];
  /** The new pod must start while the old one still runs. */
  beside: boolean;
}

async function quotas(kube: Kube, { workload, pod, beside }: Replacement): Promise<string | undefined> {
  const scope = { namespace: pod.metadata.namespace };
  const found = await Array.fromAsync(kube.list<Quota>(core('ResourceQuota'), scope));
  if (found.length === 0) return undefined;
  const ranges = await Array.fromAsync(kube.list<LimitRange>(core('LimitRange'), scope));
  // Our watch keeps only part of a pod, and the template lacks what admission adds to it.
  const { spec } = (await kube.get<Pod>(PODS, pod.metadata)) ?? workload.spec.template;
  return found.map((quota) => quotaRefusal(quota, ranges, spec, beside)).find(Boolean);
}

async function nodes(kube: Kube, { workload }: Replacement): Promise<string | undefined> {
  const { spec } = workload.spec.template;
  // Neither of these waits for a node to take new pods.
  if (workload.kind === 'DaemonSet' || spec.nodeName) return undefined;
  const labelSelector = formatSelector({ matchLabels: spec.nodeSelector });
  for await (const node of kube.list<Node>(core('Node', false), { labelSelector, limit: 5 })) {
    if (takesNewPod(node, spec)) return undefined;
  }
  return 'every node is cordoned, tainted against it or outside its nodeSelector';
}

function dependencies({ spec: { template } }: Workload): [Resource, string][] {
  const { serviceAccountName, priorityClassName, volumes = [] } = template.spec;
  const named: [Resource, string | undefined][] = [
    [SERVICE_ACCOUNTS, serviceAccountName],
    [PRIORITY_CLASSES, priorityClassName],
    ...volumes.map((volume): [Resource, string | undefined] => [
      core('PersistentVolumeClaim'),
      volume.persistentVolumeClaim?.claimName,
    ]),
  ];
  return named.filter((entry): entry is [Resource, string] => Boolean(entry[1]));
}

async function missing(kube: Kube, resource: Resource, name: string, pod: Pod): Promise<string | undefined> {
  const namespace = resource.namespaced ? pod.metadata.namespace : undefined;
  const object = await kube.get<KubeObject>(resource, { namespace, name });
  return object && !object.metadata.deletionTimestamp ? undefined : `${resource.kind} ${name} is deleted`;
}

/** What we may not read ourselves, such as a Secret or a registry, shows in a pod that is stuck on it. */
function stuckSibling({ siblings }: Replacement): string | undefined {
  const stuck = siblings.find(({ status }) =>
    status?.containerStatuses?.some(({ state }) => CANNOT_START.has(state?.waiting?.reason ?? '')),
  );
  return stuck && `pod ${stuck.metadata.name} already lacks its image or its configuration`;
}

export async function noReplacement(
  { kube, config }: Pick<Platform, 'kube' | 'config'>,
  replacement: Replacement,
): Promise<Hold<'NoReplacement'> | undefined> {
  const readable = dependencies(replacement.workload).filter(
    ([{ namespaced }]) => namespaced || !config.namespaceScoped,
  );
  const checks = [
    quotas(kube, replacement),
    ...(config.namespaceScoped ? [] : [nodes(kube, replacement)]),
    ...readable.map(([resource, name]) => missing(kube, resource, name, replacement.pod)),
  ];
  // What we may not read holds nothing.
  const obstacles = await Promise.all(checks.map((check) => check.catch(ignoring(403))));
  const obstacle = obstacles.find(Boolean) ?? stuckSibling(replacement);
  return obstacle ? { gate: 'NoReplacement', message: `No new pod could start: ${obstacle}.` } : undefined;
}
