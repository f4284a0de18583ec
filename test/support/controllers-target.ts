// What every test controller has: a CRD in an API group of its own, and a Deployment that a policy can target.
import assert from 'node:assert/strict';
import { pluralOf } from '../controllers/puppet/settings.ts';
import { onCleanup } from './cleanup.ts';
import { apply, get, ref, remove, type Ref } from './objects.ts';
import { policy } from './policies.ts';
import { eventually } from './wait.ts';
import { podsOf } from './workloads.ts';

/** One group for each namespace, so that tests never see each other's objects. */
export const groupOf = (namespace: string): string => `${namespace}.puppet.test`;

/** The chart's `rbac` value for the controllers in these namespaces. */
export function rbacFor(namespaces: string[]): { kinds: { apiGroup: string }[] } {
  return { kinds: namespaces.map((namespace) => ({ apiGroup: groupOf(namespace) })) };
}

export const rule = (apiGroup: string, resources: string[], verbs: string[] = ['*']): object => ({
  apiGroups: [apiGroup],
  resources,
  verbs,
});

export const leaseRule = rule('coordination.k8s.io', ['leases'], ['get', 'create', 'update', 'patch']);
export const deploymentRule = rule('apps', ['deployments'], ['get', 'list', 'watch', 'create', 'patch']);

export function crdFor(group: string, kind: string, statusSubresource = true): Ref {
  const plural = pluralOf(kind);
  const free = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: free, status: free } } };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema,
    subresources: statusSubresource ? { status: {} } : {},
  };
  return {
    ...ref('CustomResourceDefinition', undefined, `${plural}.${group}`),
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions: [version] },
  };
}

/** Applies a CRD, which is deleted when the test file ends. */
export async function installCrd(crd: Ref): Promise<void> {
  await apply(crd);
  onCleanup(() => remove(crd));
}

export interface ObjectOptions {
  /** Default: the controller's first kind. */
  kind?: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export class TestController {
  readonly namespace: string;
  readonly name: string;
  readonly kind: string;
  readonly group: string;
  readonly apiVersion: string;
  readonly deployment: Ref;

  constructor(namespace: string, name: string, kind: string, group = groupOf(namespace)) {
    this.namespace = namespace;
    this.name = name;
    this.kind = kind;
    this.group = group;
    this.apiVersion = `${this.group}/v1`;
    this.deployment = ref('Deployment', namespace, name);
  }

  object(name: string, spec: object = {}, { kind = this.kind, ...metadata }: ObjectOptions = {}): Ref {
    return { apiVersion: this.apiVersion, kind, metadata: { name, namespace: this.namespace, ...metadata }, spec };
  }

  /** Creates or changes an object, as its user. */
  put(name: string, spec: object = {}, options?: ObjectOptions): Promise<any> {
    return apply(this.object(name, spec, options));
  }

  /** Waits until the controller has copied spec.value into the status. */
  answered(object: Ref): Promise<any> {
    return eventually(async () => {
      const live = await get(object);
      assert.equal(live.status?.value, live.spec.value, `${live.kind} ${live.metadata.name} is not answered`);
      return live;
    });
  }

  /** Sets spec.value and waits for the answer. */
  async change(name: string, value: string, options?: ObjectOptions): Promise<any> {
    return this.answered(await this.put(name, { value }, options));
  }

  /** An entry of spec.kinds, confined to the controller's namespace. */
  kindRule(fields: object = {}): object {
    return { apiVersion: this.apiVersion, kind: this.kind, namespaces: [this.namespace], ...fields };
  }

  /** A policy with the controller's name, which by default covers its first kind. */
  policy({ target, ...spec }: { target?: object; [field: string]: unknown } = {}): Ref {
    return policy(this.namespace, this.name, {
      target: { name: this.name, ...target },
      kinds: [this.kindRule()],
      ...spec,
    });
  }

  pods(): Promise<any[]> {
    return podsOf(this.namespace, this.name);
  }

  async podNames(): Promise<string[]> {
    return (await this.pods()).map((pod) => pod.metadata.name).sort();
  }

  /** The pod that holds the Lease, which has the controller's name. */
  leader(): Promise<any> {
    return eventually(async () => {
      const { spec } = await get(ref('Lease', this.namespace, this.name));
      // A pod can take the Lease before the kubelet has reported its address.
      const reachable = (await this.pods()).filter(({ status }) => status.podIP);
      return reachable.find((pod) => spec.holderIdentity?.startsWith(pod.metadata.name)) ?? false;
    });
  }
}
