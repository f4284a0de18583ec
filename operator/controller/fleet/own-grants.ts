// RBAC has no word for "custom kinds", and a wildcard would include Secrets. So the chart gives the operator two
// ClusterRoles to fill in, and an admission policy that lets nothing but named custom kinds into them.
import { isDeepStrictEqual } from 'node:util';
import { groupOf } from '../../api/objects.ts';
import { compareText } from '../../api/order.ts';
import { CLUSTER_ROLES, type Resource } from '../../api/resources.ts';
import { BUILT_IN_GROUP, READ_VERBS } from '../../model/grants.ts';
import type { Rule } from '../../model/rbac.ts';
import { hasCode } from '../../platform/kube/errors.ts';
import type { Platform } from '../../platform/platform.ts';

const VERBS = { read: READ_VERBS, patch: ['patch'] };

function isIn(rules: Rule[], { apiVersion, plural }: Resource): boolean {
  return rules.some(
    ({ apiGroups, resources }) => apiGroups?.includes(groupOf(apiVersion)) && resources?.includes(plural),
  );
}

function rulesFor(kinds: Resource[], verbs: string[]): Rule[] {
  return [...Map.groupBy(kinds, ({ apiVersion }) => groupOf(apiVersion))]
    .filter(([group]) => !BUILT_IN_GROUP.test(group))
    .sort(([a], [b]) => compareText(a, b))
    .map(([group, each]) => ({
      apiGroups: [group],
      resources: [...new Set(each.map(({ plural }) => plural))].sort(),
      verbs,
    }));
}

/**
 * True if the role was changed. A grant for one of the `kept` kinds stays, but none is added. Without the chart's roles
 * this does nothing, and status names what is missing.
 */
export async function grantSelf(
  { kube, config, log }: Platform,
  roles: ReadonlyMap<string, Rule[]>,
  use: keyof typeof VERBS,
  wanted: Resource[],
  kept: Resource[] = [],
): Promise<boolean> {
  const name = `${config.name}.${config.namespace}.found-${use}`;
  const current = roles.get(name);
  if (!current) return false;
  const rules = rulesFor([...wanted, ...kept.filter((kind) => isIn(current, kind))], VERBS[use]);
  if (isDeepStrictEqual(rules, current)) return false;
  try {
    await kube.patch(CLUSTER_ROLES, { name }, { rules });
  } catch (err) {
    if (!hasCode(err, 403, 404, 422)) throw err;
    log.warn({ err, role: name }, 'could not change our own grants');
    return false;
  }
  log.info({ role: name, groups: rules.flatMap(({ apiGroups }) => apiGroups) }, 'changed our own grants');
  return true;
}
