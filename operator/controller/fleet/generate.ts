// The WatchPolicy that a cluster policy gives one controller.
import { createHash } from 'node:crypto';
import type { ClusterPolicySpec } from '../../api/cluster-policy-schema.ts';
import { millis } from '../../api/duration.ts';
import type { KindRule } from '../../api/kind-schema.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import type { TargetKey } from '../../api/policy.ts';
import type { Profile } from '../../api/profile-schema.ts';
import { adviceFor } from '../../model/kind-facts.ts';
import type { Controller } from '../../target/discovery/controllers.ts';

const LONGEST_NAME = 253;
const DEFAULT_RECONCILE = '10m';
const DEFAULT_BUDGET = { writes: 60, per: '1m' };

/** What was found out about one kind, without any limit. */
export type FoundKind = Pick<KindRule, 'apiVersion' | 'kind' | 'namespaces' | 'namespaceSelector' | 'progress'>;

/** The kind is a prefix because people name a policy after its workload, and theirs must not overwrite ours. */
export function generatedName({ kind, name }: TargetKey): string {
  const whole = `${kind.toLowerCase()}.${name}`;
  return whole.length <= LONGEST_NAME
    ? whole
    : `${kind.toLowerCase()}.${createHash('sha256').update(name).digest('hex')}`;
}

function longer(a: string | undefined, b: string | undefined): string | undefined {
  return (millis(a) ?? 0) >= (millis(b) ?? 0) ? a : b;
}

function kindRule(found: FoundKind, profile: Profile, spec: ClusterPolicySpec): KindRule {
  const { limits = {}, tuning = 'Never' } = spec;
  const unlessTuning = (knob: keyof NonNullable<Profile['knobs']>, value: string | undefined): string | undefined =>
    tuning === 'Never' && profile.knobs?.[knob] ? undefined : value;
  const advice = adviceFor(profile, found);
  return {
    ...found,
    timeouts: {
      watch: unlessTuning('watchTimeout', limits.timeouts?.watch ?? advice.watch),
      list: unlessTuning('listTimeout', limits.timeouts?.list ?? advice.list),
      reconcile: longer(limits.timeouts?.reconcile, advice.reconcile) ?? DEFAULT_RECONCILE,
    },
    resyncPeriod: unlessTuning('resyncPeriod', limits.resyncPeriod ?? advice.resyncPeriod),
    churnBudget: limits.churnBudget ?? advice.churnBudget ?? DEFAULT_BUDGET,
  };
}

/** `certain` is false where another workload is as likely to be the controller. Then neither may be disturbed. */
export function generateSpec(
  given: ClusterPolicySpec,
  { key, container, profile }: Controller,
  kinds: FoundKind[],
  certain: boolean,
): PolicySpec {
  const spec = certain ? given : { ...given, tuning: 'Never' as const };
  const { mode = 'Observe', suspend, tuning = 'Never', restart } = spec;
  return {
    target: { kind: key.kind, name: key.name, container: container.name },
    profile: profile.name,
    mode,
    suspend,
    // Without kinds, the policy would take the profile's, whose limits tune the controller.
    kinds: kinds.map((found) => kindRule(found, profile, spec)),
    tuning: tuning === 'Never' ? undefined : { apply: tuning },
    restart: profile.advice?.neverRestart || !certain ? { ...restart, maxRestarts: 0 } : restart,
  };
}
