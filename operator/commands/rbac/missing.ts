import type { Resource } from '../../api/resources.ts';
import { matchesSelector } from '../../api/selector.ts';
import { KIND_VERBS, grantedVerbs } from '../../model/grants.ts';
import { isManaged } from '../../model/reach.ts';
import { accessTo } from '../../model/rights.ts';
import { mayServiceAccount } from '../../platform/kube/access.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { ignoring } from '../../platform/kube/errors.ts';
import { KindFinder, type PolicyToGrant } from './kinds.ts';
import type { Release } from './releases.ts';

export interface MissingGrant {
  resource: Resource;
  verbs: string[];
  /** False: no operator is in sight, or we may not ask about its rights, so it may already have these. */
  checked: boolean;
}

/** The release that enforces this policy. */
export function releaseFor(releases: Release[], { metadata }: PolicyToGrant): Release | undefined {
  return releases.find(
    (release) =>
      isManaged(release, metadata.namespace) &&
      matchesSelector({ matchLabels: release.policySelector }, metadata.labels),
  );
}

async function checkGrant(
  kube: Kube,
  release: Release | undefined,
  resource: Resource,
  namespace: string,
): Promise<MissingGrant> {
  const granted = grantedVerbs(resource);
  const wanted = granted.length > 0 ? granted : KIND_VERBS;
  const reviews =
    release && wanted.map((verb) => mayServiceAccount(kube, release.account, accessTo(verb, resource, namespace)));
  const allowed = reviews && (await Promise.all(reviews).catch(ignoring(403)));
  return { resource, verbs: wanted.filter((_, index) => !allowed?.[index]), checked: allowed !== undefined };
}

/** What the operator lacks for the policy's kinds. A kind that the cluster does not serve is left out. */
export async function missingGrants(
  kube: Kube,
  policy: PolicyToGrant,
  releases: Release[],
  kinds: KindFinder,
): Promise<MissingGrant[]> {
  const { namespace } = policy.metadata;
  const release = releaseFor(releases, policy);
  const missing: MissingGrant[] = [];
  for (const resource of await kinds.resourcesOf(policy))
    missing.push(await checkGrant(kube, release, resource, namespace));
  return missing.filter(({ verbs }) => verbs.length > 0);
}
