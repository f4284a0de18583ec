import pLimit from 'p-limit';
import { describeGrant, formatGrant, grantedVerbs, grantsFor } from '../../model/grants.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { KindFinder } from '../rbac/kinds.ts';
import { missingGrants } from '../rbac/missing.ts';
import { findReleases } from '../rbac/releases.ts';
import { ClusterReader } from '../survey/reader.ts';
import type { Draft } from './draft.ts';

const POLICIES_AT_ONCE = 4;

/** The Helm values that the operator lacks for these policies, as lines of text. Empty if it lacks none. */
export async function describeMissingGrants(
  reader: ClusterReader,
  profiles: Profiles,
  drafts: Draft[],
): Promise<string[]> {
  const lists = await reader.attempt("the operator's rights", async () => {
    const releases = await findReleases(reader.kube, reader.home);
    const kinds = new KindFinder(reader.kube, profiles);
    return pLimit(POLICIES_AT_ONCE).map(drafts, ({ policy }) => missingGrants(reader.kube, policy, releases, kinds));
  });
  const missing = lists?.flat() ?? [];
  const grantable = missing.filter(({ resource }) => grantedVerbs(resource).length > 0);
  const never = missing
    .filter((each) => !grantable.includes(each))
    .map(({ resource, verbs }) => describeGrant(resource, verbs));
  if (grantable.length === 0) return [...new Set(never)];
  const verb = grantable.every(({ checked }) => checked) ? 'lacks' : 'needs';
  const when = grantable.every(({ verbs }) => verbs.join() === 'patch')
    ? ' for mode Enforce, unless a cluster policy selects these controllers'
    : '';
  return [
    ...new Set(never),
    `The operator ${verb} these grants${when}. Add them to its Helm value rbac.kinds:`,
    ...grantsFor(grantable.map(({ resource }) => resource)).map((grant) => `  - ${formatGrant(grant)}`),
  ];
}
