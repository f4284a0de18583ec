// Where a release may read kinds and Leases, and where it may nudge. Workloads are only in managedNamespaces.
import { KindRule } from '../api/kind-schema.ts';

export const ALL_NAMESPACES = '*';

export interface ReleaseReach {
  /** Where policies and their workloads are. Empty: the whole cluster. */
  managedNamespaces: string[];
  /** More namespaces in which kinds and Leases may be read. */
  readNamespaces: string[];
  /** More namespaces in which kinds may be read, and their annotations changed. */
  nudgeNamespaces: string[];
}

function beyond({ managedNamespaces }: ReleaseReach, more: string[]): string[] | undefined {
  if (managedNamespaces.length === 0 || more.includes(ALL_NAMESPACES)) return undefined;
  return [...new Set([...managedNamespaces, ...more])];
}

/** What to list, one after the other, to cover these namespaces. Undefined stands for the whole cluster. */
export function listScopes(namespaces: readonly string[] = []): readonly (string | undefined)[] {
  return namespaces.length > 0 ? namespaces : [undefined];
}

export function isManaged({ managedNamespaces }: Pick<ReleaseReach, 'managedNamespaces'>, namespace: string): boolean {
  return managedNamespaces.length === 0 || managedNamespaces.includes(namespace);
}

/** Undefined: all. */
export function readable(reach: ReleaseReach): string[] | undefined {
  return beyond(reach, [...reach.readNamespaces, ...reach.nudgeNamespaces]);
}

export function mayReadIn(reach: ReleaseReach, namespace: string): boolean {
  return readable(reach)?.includes(namespace) ?? true;
}

/** For a cluster-scoped object only the chart's grant decides. */
export function mayNudgeIn(reach: ReleaseReach, namespace: string | undefined): boolean {
  return namespace === undefined || (beyond(reach, reach.nudgeNamespaces)?.includes(namespace) ?? true);
}

/** The namespaces that a kind's rule names, if any. */
export function namedScope({ namespaces }: Pick<KindRule, 'namespaces'>): string[] | 'all' | undefined {
  return namespaces?.includes(ALL_NAMESPACES) ? 'all' : namespaces;
}
