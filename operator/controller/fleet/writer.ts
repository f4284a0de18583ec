// Creates, changes and deletes generated policies.
import { CLUSTER_POLICY_LABEL, type ClusterWatchPolicy } from '../../api/cluster-policy-schema.ts';
import { API_VERSION } from '../../api/names.ts';
import type { ObjectMeta } from '../../api/objects.ts';
import { CLUSTER_POLICIES, POLICIES } from '../../api/resources.ts';
import { pointer, sameUid } from '../../model/json-patch.ts';
import { ignoring, unlessMissing } from '../../platform/kube/errors.ts';
import type { Platform } from '../../platform/platform.ts';
import { parseSelector } from '../../profiles/selector-text.ts';
import type { Write } from './changes.ts';
import { pickLabels } from './digests.ts';
import { generatedName } from './generate.ts';
import { selectorKeys } from './select.ts';

const LABEL_PATH = pointer(['metadata', 'labels', CLUSTER_POLICY_LABEL]);

/** Only the labels in our policySelector are inherited: a GitOps tool would prune a policy that has its labels. */
function marksOf(
  { metadata: { name, uid, labels } }: ClusterWatchPolicy,
  policySelector = '',
): Pick<ObjectMeta, 'labels' | 'ownerReferences'> {
  return {
    labels: { ...pickLabels(labels, selectorKeys(parseSelector(policySelector))), [CLUSTER_POLICY_LABEL]: name },
    ownerReferences: [{ apiVersion: API_VERSION, kind: CLUSTER_POLICIES.kind, name, uid, controller: true }],
  };
}

export async function perform({ kube, config, log }: Platform, write: Write): Promise<void> {
  if (write.verb === 'delete') {
    await kube.delete(POLICIES, write.policy, write.policy.uid);
    return log.info({ target: write.policy.target }, 'deleted a generated policy');
  }
  const { controller, owner, spec } = write.assignment;
  const marks = marksOf(owner, config.policySelector);
  const name = { namespace: controller.key.namespace, name: generatedName(controller.key) };
  if (write.verb === 'create') {
    // A conflict means that our watch has yet to show the one that we made.
    await kube.create(POLICIES, { metadata: { ...name, ...marks }, spec }).catch(ignoring(409));
  } else {
    const patch = [
      sameUid(write.policy),
      { op: 'replace', path: LABEL_PATH, value: owner.metadata.name },
      { op: 'add', path: '/metadata/ownerReferences', value: marks.ownerReferences },
      { op: 'add', path: '/spec', value: spec },
    ];
    await unlessMissing(kube.patch(POLICIES, name, patch, { type: 'json' }));
  }
  log.info({ ...name, by: owner.metadata.name }, `${write.verb}d a generated policy`);
}
