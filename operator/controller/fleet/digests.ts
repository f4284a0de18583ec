// What is kept of each workload, Lease and policy. Most workloads are ordinary apps, so it must be little.
import { CLUSTER_POLICY_LABEL } from '../../api/cluster-policy-schema.ts';
import type { Lease, Workload } from '../../api/objects.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import { targetId, targetOf, type WatchPolicy } from '../../api/policy.ts';
import { conditionOf } from '../../api/status-schema.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { recogniseWorkload, type WorkloadFacts } from '../../target/discovery/controllers.ts';
import { generatedName } from './generate.ts';

const LONGEST_TEXT = 512;
/** Room for as many namespaces as a policy can name. */
const LONGEST_SCOPE = 20_000;
const UNKNOWN_SCOPE = { namespaces: undefined, selector: undefined };
const NOTHING = {};

export type Labels = Record<string, string>;

export interface WorkloadDigest extends WorkloadFacts {
  /** Only those that some cluster policy selects by. */
  labels: Labels;
}

export interface Shortfall {
  reason: string;
  message: string;
}

export interface PolicyDigest {
  namespace: string;
  name: string;
  uid: string;
  /** By `targetId`. */
  target: string;
  deleting: boolean;
  enforcing: boolean;
  /** Absent on a policy that somebody wrote. */
  generated?: { by: string; ownerUid: string | undefined; spec: PolicySpec };
  /** Undefined: it is in force, and gives a verdict. */
  shortfall: Shortfall | undefined;
}

export const UNREPORTED: Shortfall = { reason: 'Starting', message: 'Its policy has yet to report.' };

export function pickLabels(labels: Labels = {}, keys: readonly string[]): Labels {
  return Object.fromEntries(keys.flatMap((key) => (Object.hasOwn(labels, key) ? [[key, labels[key] ?? '']] : [])));
}

function ifShort(text: string | undefined): string | undefined {
  return text && text.length <= LONGEST_TEXT ? text : undefined;
}

export function digestWorkload(
  workload: Workload,
  profiles: Profiles,
  labelKeys: string[],
): WorkloadDigest | undefined {
  const facts = workload.metadata.deletionTimestamp ? undefined : recogniseWorkload(workload, profiles);
  if (!facts) return undefined;
  const { name, image, command } = facts.container;
  const program = ifShort(command?.[0]);
  return {
    ...facts,
    container: { name, image: ifShort(image), command: program ? [program] : undefined },
    scope: JSON.stringify(facts.scope).length <= LONGEST_SCOPE ? facts.scope : UNKNOWN_SCOPE,
    version: undefined,
    podSelector: NOTHING,
    podAnnotations: NOTHING,
    labels: pickLabels(workload.metadata.labels, labelKeys),
  };
}

/** A released Lease keeps its last holder, so that a failover does not change whose it is. */
export function digestHolder({ metadata: { namespace, name, uid }, spec }: Lease, previous: Lease | undefined): Lease {
  const holderIdentity = ifShort(spec?.holderIdentity) ?? previous?.spec?.holderIdentity;
  return { metadata: { namespace, name, uid, resourceVersion: '' }, spec: { holderIdentity } };
}

function shortfallOf({ metadata, status }: WatchPolicy): Shortfall | undefined {
  const [ready, responsive] = [conditionOf(status, 'Ready'), conditionOf(status, 'Responsive')];
  if (!ready || !responsive || status?.observedGeneration !== metadata.generation) return UNREPORTED;
  const lacking = ready.status !== 'True' ? ready : responsive.status === 'Unknown' ? responsive : undefined;
  return lacking && { reason: lacking.reason, message: lacking.message };
}

export function digestPolicy(policy: WatchPolicy): PolicyDigest {
  const { namespace, name, uid, labels, ownerReferences, deletionTimestamp } = policy.metadata;
  const target = targetOf(policy);
  // A copy that somebody has saved under another name still has the label.
  const by = name === generatedName(target) ? labels?.[CLUSTER_POLICY_LABEL] : undefined;
  return {
    namespace,
    name,
    uid,
    target: targetId(target),
    deleting: deletionTimestamp !== undefined,
    enforcing: policy.spec.mode !== 'Observe',
    generated: by ? { by, ownerUid: ownerReferences?.[0]?.uid, spec: policy.spec } : undefined,
    shortfall: shortfallOf(policy),
  };
}
