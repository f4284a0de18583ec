import type { Resource } from '../../api/resources.ts';
import { identityOf } from '../../model/rbac.ts';
import type { AccessRequest, ServiceAccountName } from '../../model/rights.ts';
import type { Kube } from './client.ts';

function reviews(kind: string, namespaced: boolean): Resource {
  return { apiVersion: 'authorization.k8s.io/v1', kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

const LOCAL_REVIEWS = reviews('LocalSubjectAccessReview', true);
const CLUSTER_REVIEWS = reviews('SubjectAccessReview', false);

export interface Review {
  allowed: boolean;
  reason?: string;
}

/** A `local` review, of one namespace, needs only a Role there. Throws if we may not ask. */
export async function reviewAccess(
  kube: Kube,
  account: ServiceAccountName,
  request: AccessRequest,
  local = Boolean(request.namespace),
): Promise<Review> {
  const spec = { ...identityOf(account), resourceAttributes: request };
  const { status } = await kube.create(local ? LOCAL_REVIEWS : CLUSTER_REVIEWS, { spec }, request.namespace);
  return { allowed: false, ...(status as Partial<Review> | undefined) };
}

export async function mayServiceAccount(
  kube: Kube,
  account: ServiceAccountName,
  request: AccessRequest,
): Promise<boolean> {
  return (await reviewAccess(kube, account, request)).allowed;
}
