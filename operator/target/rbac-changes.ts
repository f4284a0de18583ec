// Tells when a change of RBAC may have changed a ServiceAccount's rights, so that access reviews need no polling.
import { objectKey, type KubeObject } from '../api/objects.ts';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from '../api/resources.ts';
import { digestBinding, type Binding } from '../model/rbac.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { Watches } from '../platform/kube/watches.ts';

const EVERY_ACCOUNT = '*';
/** A binding for accounts of more namespaces counts as one for all, which keeps its digest small. */
const MAX_NAMESPACES = 8;
const MAX_KEY = 320;
/** Changes come in bursts, and the API server's authorizer hears of them about when we do. */
const GATHER_MS = 500;

interface BindingReach {
  resourceVersion: string;
  role: string;
  /** Undefined for a ClusterRoleBinding. */
  where: string | undefined;
  /** Of the ServiceAccounts that it binds. */
  namespaces: string[];
}

export interface RbacListener {
  /** Of its ServiceAccount. */
  namespace: string;
  /** `where` is the one namespace in which they may have changed, or undefined for any. */
  rightsMayHaveChanged(where: string | undefined): void;
  /** `live()` may have changed. */
  stateChanged(): void;
}

function accountNamespaces(subjects: string[]): string[] {
  const namespaces = subjects.flatMap((subject) => {
    if (/^\w+ system:(serviceaccounts|authenticated)$/.test(subject)) return EVERY_ACCOUNT;
    return /^\w+ system:serviceaccounts?:([^:]+)/.exec(subject)?.[1] ?? [];
  });
  const distinct = [...new Set(namespaces.filter(({ length }) => length <= 63))];
  return distinct.length > MAX_NAMESPACES ? [EVERY_ACCOUNT] : distinct;
}

export class RbacChanges {
  readonly #bindings: Cache<BindingReach>[];
  readonly #roles: Cache<string>[];
  readonly #listeners = new Set<RbacListener>();
  readonly #changedRoles = new Set<string>();
  readonly #changedBindings = new Set<BindingReach>();
  #gathering = false;

  constructor(watches: Watches) {
    const onState = (): void => this.#listeners.forEach((listener) => listener.stateChanged());
    const roleChanged = (key: string): void => this.#note(this.#changedRoles, key.slice(0, MAX_KEY));
    this.#bindings = [ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS].map((kind) =>
      watches.cache<Binding, BindingReach>({
        kind,
        digest: (binding, previous) => this.#seeBinding(binding, previous),
        onRemove: (_key, binding) => this.#note(this.#changedBindings, binding),
        onState,
      }),
    );
    this.#roles = [ROLES, CLUSTER_ROLES].map((kind) =>
      watches.cache<KubeObject, string>({
        kind,
        metadataOnly: true,
        digest: ({ metadata }, previous) => {
          if (metadata.resourceVersion !== previous) roleChanged(objectKey(metadata));
          return metadata.resourceVersion;
        },
        onRemove: roleChanged,
        onState,
      }),
    );
  }

  /** Whether every change reaches the listeners. */
  live(): boolean {
    return [...this.#bindings, ...this.#roles].every((cache) => cache.state().live);
  }

  /** Until the returned function is called. */
  listen(listener: RbacListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #seeBinding(binding: Binding, previous: BindingReach | undefined): BindingReach | undefined {
    const { resourceVersion, namespace } = binding.metadata;
    if (previous?.resourceVersion === resourceVersion) return previous;
    const { role, subjects } = digestBinding(binding);
    const namespaces = accountNamespaces(subjects);
    if (namespaces.length === 0) return undefined;
    const digest = { resourceVersion, role: role.slice(0, MAX_KEY), where: namespace, namespaces };
    if (previous) this.#note(this.#changedBindings, previous);
    this.#note(this.#changedBindings, digest);
    return digest;
  }

  #note<T>(changes: Set<T>, change: T): void {
    if (this.#listeners.size === 0) return;
    changes.add(change);
    if (!this.#gathering) setTimeout(() => this.#announce(), GATHER_MS).unref();
    this.#gathering = true;
  }

  #announce(): void {
    this.#gathering = false;
    const bindings = this.#bindings.values().flatMap(({ items }) => items.values());
    const changed = [...this.#changedBindings, ...bindings.filter(({ role }) => this.#changedRoles.has(role))];
    this.#changedRoles.clear();
    this.#changedBindings.clear();
    const byNamespace = Map.groupBy(this.#listeners, ({ namespace }) => namespace);
    const distinct = new Map(changed.map((binding) => [`${binding.where}/${binding.namespaces.join()}`, binding]));
    for (const { where, namespaces } of distinct.values()) {
      const listeners = namespaces.includes(EVERY_ACCOUNT)
        ? this.#listeners
        : namespaces.flatMap((namespace) => byNamespace.get(namespace) ?? []);
      for (const listener of listeners) listener.rightsMayHaveChanged(where);
    }
  }
}
