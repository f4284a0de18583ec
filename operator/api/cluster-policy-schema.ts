import * as Type from 'typebox';
import type { Static, TInteger } from 'typebox';
import { KindRule, Selector } from './kind-schema.ts';
import { GROUP } from './names.ts';
import type { KubeObject } from './objects.ts';
import type { WatchPolicy } from './policy.ts';
import { Restart } from './policy-schema.ts';
import { choice, dnsLabel, integer, list, optional, optionals, partial, record, text } from './schema-parts.ts';
import { MAX_MESSAGE, PolicyStatus } from './status-schema.ts';

/** On a generated WatchPolicy: the ClusterWatchPolicy that keeps it. */
export const CLUSTER_POLICY_LABEL = `${GROUP}/cluster-policy`;
/** On a ClusterWatchPolicy: the namespace of the only release that serves it. */
export const RELEASE_LABEL = `${GROUP}/release-namespace`;

const MAX_LISTED = 100;

const { timeouts, resyncPeriod, churnBudget } = KindRule.properties;

export const ClusterPolicySpec = partial('Which controllers get a WatchPolicy, and what it says.', {
  namespaces: list('Only controllers that run in these namespaces.', dnsLabel('A namespace.'), 256, { minItems: 1 }),
  namespaceSelector: Type.With(Selector, { description: 'Only controllers in namespaces with these labels.' }),
  selector: Type.With(Selector, { description: 'Only controllers whose workload has these labels.' }),
  profiles: list('Only controllers with one of these profiles.', dnsLabel('A profile.'), 64, { minItems: 1 }),
  priority: integer(
    'Of several that select a controller, the highest wins; then one that narrows its selection; then the first by name.',
    -1000,
    1000,
    { default: 0 },
  ),
  mode: choice('The mode of each policy.', ['Enforce', 'Observe'], { default: 'Observe' }),
  suspend: Type.Boolean({ description: 'Suspend each policy.', default: false }),
  limits: record(
    "For each kind, ahead of what its profile advises. A profile's longer reconcile timeout stays. With neither: reconcile 10m, and 60 writes in 1m.",
    { timeouts, resyncPeriod, churnBudget },
  ),
  tuning: choice(
    "Each policy's tuning.apply. Never leaves out the limits that would change a setting of the controller.",
    ['Never', 'Auto', 'Workload', 'Admission'],
    { default: 'Never' },
  ),
  restart: Restart,
});
export type ClusterPolicySpec = Static<typeof ClusterPolicySpec>;

const count = (description: string): TInteger => integer(description, 0, 1_000_000);

const Gap = record('One controller.', {
  controller: text('Its workload, as namespace/Kind/name.', 330),
  state: choice('How far it is guarded.', ['PartlyGuarded', 'OutOfReach']),
  reason: text('The cause, in one word.'),
  message: text('The cause and what to do.', MAX_MESSAGE),
});
export type Gap = Static<typeof Gap>;

export const ClusterPolicyStatus = record(
  'What the operator found. Written only when it changes.',
  {
    observedGeneration: PolicyStatus.properties.observedGeneration,
    conditions: Type.With(PolicyStatus.properties.conditions, {
      description: 'Ready: each selected controller has a policy.',
    }),
    ...optionals({
      guarded: count('Controllers whose policy is in force and gives a verdict.'),
      partlyGuarded: count('Controllers whose policy cannot judge all that it should.'),
      outOfReach: count('Controllers without a policy, or none of whose kinds the operator may read.'),
      handWritten: count('How many of all these have a policy that somebody wrote.'),
      gaps: list('The controllers that are not fully guarded, those out of reach first.', Gap, MAX_LISTED),
      missingGrants: list(
        'What the operator may not read, as entries for the Helm value rbac.kinds.',
        record('One API group.', {
          apiGroup: Type.String({ description: 'The group.' }),
          resources: optional(list('Plural names.', text('A plural.'), MAX_LISTED)),
          clusterWide: optional(Type.Boolean({ description: 'The kinds are cluster-scoped.' })),
        }),
        MAX_LISTED,
      ),
    }),
  },
  { default: { observedGeneration: -1 } },
);
export type ClusterPolicyStatus = Static<typeof ClusterPolicyStatus>;

export interface ClusterWatchPolicy extends KubeObject {
  spec: ClusterPolicySpec;
  status?: ClusterPolicyStatus;
}

/** A generated policy has `tuning` unless its cluster policy says Never. That also rules out a setting that nobody asked for. */
export function forbidsTuning({ metadata, spec }: WatchPolicy): boolean {
  return metadata.labels?.[CLUSTER_POLICY_LABEL] !== undefined && spec.tuning === undefined;
}
