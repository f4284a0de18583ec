import { groupOf } from '../api/objects.ts';
import { compareText } from '../api/order.ts';
import type { Resource } from '../api/resources.ts';

/** Groups of Kubernetes or OpenShift. The chart grants their resources only by name. */
export const BUILT_IN_GROUP = /^[^.]*$|\.k8s\.io$|\.openshift\.io$/;

/** Whoever may patch these can grant rights or intercept requests, so the chart only lets us read them. */
export const READ_ONLY_GROUPS = [
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'apiregistration.k8s.io',
  'authorization.openshift.io',
  'certificates.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'rbac.authorization.k8s.io',
  'security.openshift.io',
];

export const READ_VERBS = ['get', 'list', 'watch'];
export const KIND_VERBS = [...READ_VERBS, 'patch'];

/** One entry of the chart's value `rbac.kinds`. */
export interface KindGrant {
  apiGroup: string;
  resources?: string[];
  clusterWide?: true;
}

/** What the chart grants for this entry of `rbac.kinds`. */
export function grantedVerbs(resource: Resource): string[] {
  const group = groupOf(resource.apiVersion);
  if (group === '' && resource.plural === 'secrets') return [];
  return READ_ONLY_GROUPS.includes(group) ? READ_VERBS : KIND_VERBS;
}

export function grantFor(resource: Resource): KindGrant {
  const grant = { apiGroup: groupOf(resource.apiVersion), resources: [resource.plural] };
  return resource.namespaced ? grant : { ...grant, clusterWide: true };
}

/** As few entries as cover these kinds, in a fixed order. */
export function grantsFor(kinds: Resource[]): KindGrant[] {
  const groups = Map.groupBy(kinds.map(grantFor), ({ apiGroup, clusterWide }) => `${apiGroup} ${clusterWide}`);
  return [...groups]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, grants]) => {
      const resources = [...new Set(grants.flatMap((grant) => grant.resources ?? []))].sort();
      return grants.slice(0, 1).map((grant) => ({ ...grant, resources }));
    });
}

/** The resource as kubectl spells it: certificates.cert-manager.io. */
export function resourceName(resource: Resource): string {
  return [resource.plural, groupOf(resource.apiVersion)].filter(Boolean).join('.');
}

/** As YAML on one line. */
export function formatGrant({ apiGroup, resources = [], clusterWide }: KindGrant): string {
  return `{apiGroup: "${apiGroup}", resources: [${resources.join(', ')}]${clusterWide ? ', clusterWide: true' : ''}}`;
}

/** One sentence for a status: the rule that the operator lacks, and how to add it. */
export function describeGrant(resource: Resource, verbs: string[]): string {
  const lack = `The operator may not ${verbs.join(', ')} ${resourceName(resource)}`;
  if (!verbs.every((verb) => grantedVerbs(resource).includes(verb))) return `${lack}, and the chart never grants that.`;
  return `${lack}: add ${formatGrant(grantFor(resource))} to the Helm value rbac.kinds (\`watchpolicy rbac\` prints it).`;
}
