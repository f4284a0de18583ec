// Writes a policy's status and finalizer, each only when it differs.
import { isDeepStrictEqual } from 'node:util';
import { FINALIZER } from '../api/names.ts';
import type { KubeObject } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import { POLICIES, type Resource } from '../api/resources.ts';
import type { PolicyStatus } from '../api/status-schema.ts';
import { sameUid } from '../model/json-patch.ts';
import type { Kube } from '../platform/kube/client.ts';
import { unlessMissing } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import { buildStatus, type Reconciled } from './status.ts';

export async function setFinalizer(kube: Kube, { metadata }: WatchPolicy, wanted: boolean): Promise<void> {
  if ((metadata.finalizers?.includes(FINALIZER) ?? false) === wanted) return;
  const live = await kube.get(POLICIES, metadata);
  if (live?.metadata.uid !== metadata.uid) return;
  const { finalizers = [], resourceVersion } = live.metadata;
  if (finalizers.includes(FINALIZER) === wanted) return;
  const changed = wanted ? [...finalizers, FINALIZER] : finalizers.filter((name) => name !== FINALIZER);
  await kube.patch(POLICIES, metadata, { metadata: { resourceVersion, finalizers: changed } });
}

/** Undefined if the object is gone. */
export function putStatus(
  kube: Kube,
  resource: Resource,
  { metadata }: KubeObject,
  status: object,
): Promise<KubeObject | undefined> {
  const patch = [sameUid(metadata), { op: 'add', path: '/status', value: status }];
  return unlessMissing(kube.patch(resource, metadata, patch, { type: 'json', subresource: 'status' }));
}

export class StatusWriter {
  /** What we last wrote, until our watch shows a newer version than the one that we wrote over. */
  #written: { status: PolicyStatus; over: string } | undefined;

  async write({ kube, clock, metrics }: Platform, policy: WatchPolicy, outcome: Reconciled): Promise<void> {
    const { resourceVersion, generation } = policy.metadata;
    const previous = this.#written?.over === resourceVersion ? this.#written.status : policy.status;
    // Our own start or failover is no news about the policy.
    const starting =
      outcome.problems.some(({ reason }) => reason === 'Starting') ||
      Object.values(outcome.reports).some(({ condition }) => condition.reason === 'Starting');
    if (starting && previous?.observedGeneration === generation) return;
    const status = buildStatus(policy, previous, outcome, clock.wall());
    metrics.policyStatus(policy, status);
    if (isDeepStrictEqual(status, previous)) return;
    if (await putStatus(kube, POLICIES, policy, status)) this.#written = { status, over: resourceVersion };
  }
}
