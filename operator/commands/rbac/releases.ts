import { GROUP } from '../../api/names.ts';
import type { Workload } from '../../api/objects.ts';
import { DEPLOYMENTS } from '../../api/resources.ts';
import type { KindGrant } from '../../model/grants.ts';
import type { ServiceAccountName } from '../../model/rights.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { ignoring } from '../../platform/kube/errors.ts';

/** On the operator's Deployment: the release's scope and its value `rbac.kinds`, as JSON. */
const RELEASE_ANNOTATION = `${GROUP}/release`;

/** One installed copy of the chart. */
export interface Release {
  /** Helm's name for it, as namespace/name. */
  id: string;
  account: ServiceAccountName;
  /** Empty: the whole cluster. */
  managedNamespaces: string[];
  policySelector: Record<string, string>;
  kinds: KindGrant[];
}

async function listReleases(kube: Kube, namespace?: string): Promise<Release[]> {
  const releases: Release[] = [];
  const labelSelector = 'app.kubernetes.io/name=watchpolicy';
  for await (const { metadata } of kube.list<Workload>(DEPLOYMENTS, { namespace, labelSelector, metadataOnly: true })) {
    const facts = metadata.annotations?.[RELEASE_ANNOTATION];
    if (!facts) continue;
    releases.push({
      ...(JSON.parse(facts) as Omit<Release, 'id' | 'account'>),
      id: `${metadata.namespace}/${metadata.labels?.['app.kubernetes.io/instance']}`,
      account: { namespace: metadata.namespace ?? '', name: metadata.name },
    });
  }
  return releases;
}

/** The releases that we may see: in all namespaces, or else in this one. */
export async function findReleases(kube: Kube, namespace: string): Promise<Release[]> {
  const within = (scope?: string): Promise<Release[] | undefined> => listReleases(kube, scope).catch(ignoring(403));
  return (await within()) ?? (await within(namespace)) ?? [];
}
