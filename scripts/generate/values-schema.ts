// The one source of chart/values.yaml, chart/values.schema.json and docs/values.md.
import * as Type from 'typebox';
import type { TSchemaOptions, TProperties, TSchema } from 'typebox';
import { ClusterPolicySpec } from '../../operator/api/cluster-policy-schema.ts';
import { PolicySpec } from '../../operator/api/policy-schema.ts';
import { choice, dnsLabel, duration, integer, objectName, optional, record } from '../../operator/api/schema-parts.ts';

const flag = (description: string, fallback: boolean): TSchema => Type.Boolean({ description, default: fallback });
const string = (description: string, fallback: string, options?: TSchemaOptions): TSchema =>
  Type.String({ description, default: fallback, ...options });
const many = (description: string, item: TSchema): TSchema =>
  Type.Array(item, { description, default: [], uniqueItems: true });
const port = (description: string, fallback: number): TSchema =>
  integer(description, 1024, 65_535, { default: fallback });
const map = (description: string, value: TSchema, options?: TSchemaOptions): TSchema =>
  Type.Unsafe({ type: 'object', description, default: {}, additionalProperties: value, ...options });
const labels = (description: string): TSchema => map(description, Type.String());
/** A Kubernetes structure that goes into the manifest as it is. The API server checks it. */
const passed = (description: string, fallback: object = {}): TSchema =>
  Type.Unsafe({ type: 'object', description, default: fallback });
const passedList = (description: string): TSchema => many(description, Type.Unsafe({ type: 'object' }));

const namespaceOrAll = Type.String({ maxLength: 63, pattern: '^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$' });

const KindGrant = record('One API group.', {
  apiGroup: Type.String({ description: 'The group; "" is the core group.', pattern: '^([a-z0-9][-a-z0-9.]*)?$' }),
  resources: optional(
    Type.Array(dnsLabel('A plural.'), {
      description: 'Plural names. Without them, the whole group; a built-in group needs them. Never secrets.',
      minItems: 1,
    }),
  ),
  clusterWide: optional(
    Type.Boolean({ description: 'Grant it beyond managedNamespaces, as a cluster-scoped kind needs.' }),
  ),
});

const Policy = record('One WatchPolicy.', {
  name: objectName('Its name.'),
  namespace: optional(dnsLabel("Its namespace, which is its target's. Default: the release's.")),
  labels: optional(labels('Its labels, besides those of policySelector.')),
  annotations: optional(labels('Its annotations.')),
  spec: Type.With(PolicySpec, { description: 'Its spec, as in the API reference.' }),
});

const scope: TProperties = {
  managedNamespaces: many(
    "Confines the operator's rights, watches and pod admission to these namespaces, which must exist. Empty: all.",
    dnsLabel('A namespace.'),
  ),
  readNamespaces: many(
    'Beyond managedNamespaces, where the operator may read the granted kinds and Leases. ["*"] is everywhere.',
    namespaceOrAll,
  ),
  nudgeNamespaces: many(
    'Beyond managedNamespaces, where it may read them and change their annotations. ["*"] is everywhere.',
    namespaceOrAll,
  ),
  namespaceScoped: flag(
    "Install with Roles alone, for managedNamespaces or else the release's namespace. Some features are lost.",
    false,
  ),
  policySelector: map(
    'Take only policies with these labels, so that releases can share namespaces.',
    Type.String({ pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$' }),
    { propertyNames: { pattern: '^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*$' } },
  ),
  clusterPolicy: record('A ClusterWatchPolicy, which keeps a policy for every controller.', {
    enabled: flag(
      'Create it, and let the operator grant itself the custom kinds of the controllers that it finds.',
      false,
    ),
    spec: {
      ...ClusterPolicySpec,
      description: 'Its spec, as in the API reference. Empty: observe every controller.',
      default: {},
    },
  }),
  policies: many('WatchPolicies to install with the release. The operator is granted their kinds.', Policy),
  profiles: map('Your own profiles, by name. The operator is granted their kinds.', Type.Unsafe({ type: 'object' }), {
    propertyNames: { pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$' },
  }),
  rbac: record('What the operator and users may do.', {
    kinds: many('More kinds that the operator may get, list, watch and patch.', KindGrant),
    bundledProfiles: flag('Grant the API groups of the bundled profiles.', true),
    aggregate: flag('Add policies to the view, edit and admin roles, and incidents to edit and admin.', true),
  }),
};

const safety: TProperties = {
  paused: flag('Stop every action. Verdicts and incidents go on.', false),
  restartCap: record('The cap on disruption, over all targets.', {
    restarts: integer('Namespaces in which restarts and tuning may replace pods in each period.', 0, 10_000, {
      default: 10,
    }),
    per: duration('The period.', { default: '10m' }),
  }),
  massStallMinimum: integer(
    'Hold restarts while at least this many namespaces, and most of all, stall at once.',
    1,
    10_000,
    { default: 3 },
  ),
  metricsTokenTargets: many(
    'Targets, as namespace/name, whose https metrics endpoint may be sent a token that can only get /metrics.',
    Type.String({ pattern: '^[a-z0-9][-a-z0-9]*/[a-z0-9][-a-z0-9.]*$' }),
  ),
  webhook: record('The admission webhook, which damps hot loops and tunes pods. It fails open.', {
    enabled: flag('Serve it.', true),
    port: port('Its port on the pod. The API server must be able to reach it.', 9443),
  }),
  admissionPolicies: record('ValidatingAdmissionPolicies.', {
    enabled: flag("Check each policy's author, and fence the operator's rights to policies and to its webhook.", true),
  }),
  crds: record('The CRDs.', { upgrade: flag('Update them in a Job before each upgrade.', true) }),
  cleanup: record('Uninstalling.', {
    enabled: flag('First stop the operator, lift its pauses and remove its finalizers, in a Job.', true),
  }),
};

const monitoring: TProperties = {
  logLevel: choice('The least severe level to log.', ['trace', 'debug', 'info', 'warn', 'error'], { default: 'info' }),
  httpPort: port('The port of /healthz, /readyz and /metrics.', 8080),
  serviceMonitor: record('A ServiceMonitor for the Prometheus Operator.', {
    enabled: flag('Create it.', false),
    interval: string('Time between two scrapes.', '30s', { pattern: '^([0-9]+[smh])+$' }),
    labels: labels('The labels by which your Prometheus selects it.'),
  }),
  prometheusRule: record('Alerts for the Prometheus Operator.', {
    enabled: flag('Create them.', false),
    labels: labels('The labels by which your Prometheus selects them.'),
    docsUrl: string("Where you serve the project's docs folder. Runbook links start with it.", 'docs', {
      pattern: '^[^\\s{}]+$',
    }),
  }),
  dashboard: record('A Grafana dashboard in a ConfigMap.', {
    enabled: flag('Create it.', false),
    labels: map("The labels by which Grafana's sidecar finds it.", Type.String(), {
      default: { grafana_dashboard: '1' },
    }),
  }),
  networkPolicy: record("A NetworkPolicy for the operator's pods.", {
    enabled: flag('Create it. It admits only the webhook and metrics ports.', false),
    metricsFrom: passedList('Peers that may read metrics. Empty: any.'),
    webhookFrom: passedList("Peers that may call the webhook: the API server's addresses. Empty: any."),
    egress: passedList("Egress rules, which must allow the API server and the targets' metrics. Empty: no limit."),
  }),
};

const pods: TProperties = {
  image: record('The image that `make image` builds.', {
    repository: string('Where you pushed it.', 'localhost/watchpolicy', { minLength: 1 }),
    tag: string("Its tag, with any @sha256 digest. Empty: the chart's appVersion.", ''),
    pullPolicy: choice('When to pull it.', ['Always', 'IfNotPresent', 'Never'], { default: 'IfNotPresent' }),
  }),
  imagePullSecrets: many('Secrets for the registry.', record('One Secret.', { name: objectName('Its name.') })),
  fullnameOverride: string("The name of the release's objects. Empty: from the release's name.", '', {
    pattern: '^([a-z]([-a-z0-9]{0,51}[a-z0-9])?)?$',
  }),
  replicas: integer('One leads; all serve the webhook. From 2 up they get a PodDisruptionBudget.', 0, 9, {
    default: 2,
  }),
  resources: passed('Requests and limits. Keep the memory limit well above heap.oldSpaceMiB.', {
    requests: { cpu: '20m', memory: '128Mi' },
    limits: { memory: '512Mi' },
  }),
  heap: record("Node's heap.", {
    oldSpaceMiB: integer('--max-old-space-size.', 32, 65_536, { default: 320 }),
    semiSpaceMiB: integer('--max-semi-space-size. More trades memory for CPU.', 1, 256, { default: 1 }),
  }),
  hostNetwork: flag('For a control plane that cannot reach pod addresses. Breaks restricted Pod Security.', false),
  podSecurityContext: passed("The pods' security context. On OpenShift, set both ids to null.", {
    runAsNonRoot: true,
    runAsUser: 65_532,
    runAsGroup: 65_532,
    seccompProfile: { type: 'RuntimeDefault' },
  }),
  priorityClassName: string("The pods' priority class.", ''),
  podLabels: labels('More labels for the pods.'),
  podAnnotations: labels("More annotations for the operator's pods."),
  hooks: record("The pods of the chart's Jobs, which opt out of the common sidecar injectors.", {
    podLabels: labels('More labels, such as the opt-out of another injector.'),
    podAnnotations: labels('More annotations.'),
  }),
  nodeSelector: labels('Labels that the nodes must have.'),
  tolerations: passedList("The pods' tolerations."),
  affinity: passed("The operator's affinity. Its replicas prefer different nodes in any case."),
  env: passedList('More environment variables for the operator.'),
  volumes: passedList('More volumes for the operator.'),
  volumeMounts: passedList('Where to mount them.'),
};

export const VALUE_SECTIONS = { Scope: scope, Safety: safety, Monitoring: monitoring, Pods: pods };

export const Values = record('The values of the WatchPolicy chart.', {
  ...scope,
  ...safety,
  ...monitoring,
  ...pods,
  // Helm passes both to a subchart.
  global: optional(Type.Unsafe({ type: 'object' })),
  enabled: optional(Type.Boolean()),
});
