import type { TSchema } from 'typebox';
import { ClusterPolicySpec, ClusterPolicyStatus } from '../../operator/api/cluster-policy-schema.ts';
import { IncidentSpec, IncidentStatus } from '../../operator/api/incident-schema.ts';
import { CRD_VERSION_ANNOTATION, GROUP, VERSION } from '../../operator/api/names.ts';
import { PolicySpec } from '../../operator/api/policy-schema.ts';
import { PolicyStatus } from '../../operator/api/status-schema.ts';
import { mapSchema, plain, type Schema } from './schema.ts';
import manifest from '../../package.json' with { type: 'json' };

interface Column {
  name: string;
  jsonPath: string;
  type?: string;
  /** 1: only with `-o wide`. */
  priority?: 1;
}

export interface ApiKind {
  kind: string;
  plural: string;
  shortName: string;
  description: string;
  clusterScoped?: true;
  spec: TSchema;
  status: TSchema;
  subresources?: { status: object };
  columns: Column[];
}

const condition = (type: string, field = 'status'): string => `.status.conditions[?(@.type=="${type}")].${field}`;
const AGE = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

export const POLICY: ApiKind = {
  kind: 'WatchPolicy',
  plural: 'watchpolicies',
  shortName: 'wp',
  description: 'The limits that one controller must meet, and what may be done when it does not.',
  spec: PolicySpec,
  status: PolicyStatus,
  subresources: { status: {} },
  columns: [
    { name: 'Target', jsonPath: '.spec.target.name' },
    { name: 'Mode', jsonPath: '.spec.mode' },
    { name: 'Ready', jsonPath: condition('Ready') },
    { name: 'Tuned', jsonPath: condition('Tuned') },
    { name: 'Responsive', jsonPath: condition('Responsive') },
    { name: 'WithinBudget', jsonPath: condition('WithinBudget') },
    AGE,
    { name: 'Reason', jsonPath: condition('Ready', 'reason'), priority: 1 },
    { name: 'Profile', jsonPath: '.status.target.profile', priority: 1 },
    { name: 'Next', jsonPath: '.status.nextAction.action', priority: 1 },
    { name: 'Gate', jsonPath: '.status.nextAction.gate', priority: 1 },
  ],
};

export const CLUSTER_POLICY: ApiKind = {
  kind: 'ClusterWatchPolicy',
  plural: 'clusterwatchpolicies',
  shortName: 'cwp',
  description: 'Keeps a WatchPolicy for each controller that it selects, now and as they come.',
  clusterScoped: true,
  spec: ClusterPolicySpec,
  status: ClusterPolicyStatus,
  subresources: { status: {} },
  columns: [
    { name: 'Mode', jsonPath: '.spec.mode' },
    { name: 'Ready', jsonPath: condition('Ready') },
    { name: 'Guarded', type: 'integer', jsonPath: '.status.guarded' },
    { name: 'Partly', type: 'integer', jsonPath: '.status.partlyGuarded' },
    { name: 'OutOfReach', type: 'integer', jsonPath: '.status.outOfReach' },
    AGE,
    { name: 'Message', jsonPath: condition('Ready', 'message'), priority: 1 },
  ],
};

// Status is no subresource here, so that an incident is created with its evidence in one write.
export const INCIDENT: ApiKind = {
  kind: 'WatchIncident',
  plural: 'watchincidents',
  shortName: 'wpi',
  description: 'One episode in which a controller failed its policy. The operator writes it.',
  spec: IncidentSpec,
  status: IncidentStatus,
  columns: [
    { name: 'Class', jsonPath: '.spec.class' },
    { name: 'Target', jsonPath: '.spec.target.name' },
    { name: 'Kind', jsonPath: '.spec.subject.kind' },
    { name: 'Outcome', jsonPath: '.status.outcome' },
    AGE,
    { name: 'Policy', jsonPath: '.spec.policy', priority: 1 },
    { name: 'Summary', jsonPath: '.status.summary', priority: 1 },
  ],
};

/** Drops what a structural schema forbids. The API server refuses unknown fields by itself. */
function structural({ additionalProperties, propertyNames, ...node }: Schema): Schema {
  if (additionalProperties) Object.assign(node, { additionalProperties });
  if (!propertyNames?.pattern) return node;
  const keys = {
    rule: `self.all(key, key.matches(${JSON.stringify(propertyNames.pattern)}))`,
    message: `every key must match ${propertyNames.pattern}`,
  };
  return { ...node, 'x-kubernetes-validations': [...(node['x-kubernetes-validations'] ?? []), keys] };
}

/** Its name becomes a label's value on the policies that it keeps. */
const CLUSTER_POLICY_ROOT = {
  'x-kubernetes-validations': [
    { rule: 'size(self.metadata.name) <= 63', message: 'metadata.name: at most 63 characters' },
  ],
};

export function crdOf(apiKind: ApiKind): object {
  const { kind, plural, shortName, description, clusterScoped, spec, status, subresources, columns } = apiKind;
  const openAPIV3Schema = {
    description,
    type: 'object',
    ...(clusterScoped ? CLUSTER_POLICY_ROOT : { required: ['spec'] }),
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: { ...mapSchema(plain(spec), structural), ...(clusterScoped && { default: {} }) },
      status: mapSchema(plain(status), structural),
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: { [CRD_VERSION_ANNOTATION]: manifest.version } },
    spec: {
      group: GROUP,
      scope: clusterScoped ? 'Cluster' : 'Namespaced',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames: [shortName] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources,
          additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })),
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}
