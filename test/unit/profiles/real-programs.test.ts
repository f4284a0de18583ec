// What the real programs were seen to publish and write, held against the bundled profiles.
import { expect, test } from 'vitest';
import { compilePredicate } from '../../../operator/api/cel.ts';
import { kindFacts } from '../../../operator/model/kind-facts.ts';
import { echoesNudge } from '../../../operator/model/nudging.ts';
import { parseQueues, readingOf } from '../../../operator/model/queues.ts';
import { loadProfiles } from '../../../operator/platform/profiles/load.ts';

const profiles = loadProfiles();

function factsOf(name, kind) {
  const profile = profiles.get(name);
  const { apiVersion, plural } = profile.kinds.find((one) => one.kind === kind);
  return { profile, plural, ...kindFacts(profile, { apiVersion, kind }) };
}

const CERT_MANAGER = `
certmanager_controller_sync_call_count{controller="certificaterequests-approver"} 1
certmanager_controller_sync_call_count{controller="certificates-readiness"} 2
certmanager_controller_sync_call_count{controller="certificates-trigger"} 4
certmanager_controller_sync_call_count{controller="clusterissuers"} 8
certmanager_controller_sync_call_count{controller="issuers"} 16`;
const STRIMZI = `
strimzi_reconciliations_total{kind="Kafka",namespace="kafka",selector=""} 1.0
strimzi_reconciliations_total{kind="KafkaBridge",namespace="kafka",selector=""} 6.0
strimzi_reconciliations_successful_total{kind="KafkaBridge",namespace="kafka",selector=""} 5.0`;
const PROMETHEUS = `
prometheus_operator_workqueue_work_duration_seconds_count{controller="prometheus",name="prometheus"} 18
prometheus_operator_workqueue_work_duration_seconds_count{controller="thanos",name="thanosruler"} 11`;
const CLUSTER_API = `
workqueue_adds_total{controller="cluster",name="cluster"} 12
workqueue_adds_total{controller="clustercache",name="clustercache"} 13
workqueue_adds_total{controller="addonprovider",name="addonprovider"} 7
workqueue_adds_total{controller="healthcheck-operator.cluster.x-k8s.io/v1alpha2, Kind=AddonProvider"} 3`;
const CROSSPLANE = `
workqueue_adds_total{controller="defined/compositeresourcedefinition.apiextensions.crossplane.io"} 12
workqueue_adds_total{controller="offered/compositeresourcedefinition.apiextensions.crossplane.io"} 1
workqueue_adds_total{controller="composite/firsts.samples.example.test"} 2`;
const EXTERNAL_SECRETS = `
workqueue_adds_total{controller="clusterexternalsecret",name="clusterexternalsecret"} 1
workqueue_adds_total{controller="clustersecretstore",name="clustersecretstore"} 2
workqueue_adds_total{controller="externalsecret",name="externalsecret"} 24
workqueue_adds_total{controller="secretstore",name="secretstore"} 4`;
// Tekton's name comes from the source.
const NOT_NAMED_AFTER_KINDS = `
workqueue_depth{name="app_reconciliation_queue"} 1
workqueue_depth{name="project_reconciliation_queue"} 2
workqueue_depth{controller="packages/provider.pkg.crossplane.io"} 4
workqueue_depth{controller="packages/providerrevision.pkg.crossplane.io"} 8
tekton_pipelines_controller_workqueue_depth{name="github.com.tektoncd.pipeline.pkg.reconciler.taskrun.Reconciler"} 16`;

test.each([
  ['cert-manager', 'Certificate', { heard: 2 }, CERT_MANAGER],
  ['cert-manager', 'ClusterIssuer', { heard: 8 }, CERT_MANAGER],
  ['cert-manager', 'Issuer', { heard: 16 }, CERT_MANAGER],
  ['strimzi', 'Kafka', { heard: 1 }, STRIMZI],
  ['strimzi', 'KafkaBridge', { heard: 6, finished: 5 }, STRIMZI],
  ['prometheus-operator', 'Prometheus', { finished: 18 }, PROMETHEUS],
  ['prometheus-operator', 'ThanosRuler', { finished: 11 }, PROMETHEUS],
  ['cluster-api', 'Cluster', { heard: 12 }, CLUSTER_API],
  ['cluster-api-operator', 'AddonProvider', { heard: 7 }, CLUSTER_API],
  ['argo-cd', 'Application', { waiting: 1 }, NOT_NAMED_AFTER_KINDS],
  ['argo-cd', 'AppProject', { waiting: 2 }, NOT_NAMED_AFTER_KINDS],
  ['crossplane', 'CompositeResourceDefinition', { heard: 12 }, CROSSPLANE],
  ['external-secrets', 'ExternalSecret', { heard: 24 }, EXTERNAL_SECRETS],
  ['external-secrets', 'SecretStore', { heard: 4 }, EXTERNAL_SECRETS],
  ['external-secrets', 'ClusterSecretStore', { heard: 2 }, EXTERNAL_SECRETS],
  ['crossplane', 'Provider', { waiting: 4 }, NOT_NAMED_AFTER_KINDS],
  ['tekton', 'TaskRun', { waiting: 16 }, NOT_NAMED_AFTER_KINDS],
  ['tekton', 'PipelineRun', undefined, NOT_NAMED_AFTER_KINDS],
])('the queue of %s for %s reads %j', (name, kind, reading, page) => {
  const { profile, plural, queues } = factsOf(name, kind);
  expect(readingOf(parseQueues(page, profile.series), { kind, plural, queues })).toEqual(reading);
});

test.each([
  ['flux-source', 'GitRepository', 'source-controller'],
  ['flux-source', 'Bucket', 'source-controller'],
  ['flux-kustomize', 'Kustomization', 'gotk-kustomize-controller'],
  ['flux-helm', 'HelmRelease', 'helm-controller'],
])('%s echoes a nudge of a %s, writes status as %s and holds a Lease', (name, kind, manager) => {
  const facts = factsOf(name, kind);
  expect(echoesNudge(facts)).toBe(true);
  expect(facts.profile.fieldManagers).toContain(manager);
  // A frozen one has no other witness before the objects' own timeouts have passed.
  expect(facts.profile.lease.name).toBe(`${manager.replace('gotk-', '')}-leader-election`);
});

test.each([
  ['flux-kustomize', 'Kustomization'],
  ['flux-source', 'OCIRepository'],
  ['rabbitmq', 'RabbitmqCluster'],
  ['strimzi', 'KafkaBridge'],
  ['cluster-api', 'Machine'],
  ['crossplane', 'CompositeResourceDefinition'],
])('%s leaves observedGeneration behind on a %s that fails or waits, so it promises nothing', (name, kind) => {
  expect(factsOf(name, kind).progress.signal).toBeUndefined();
});

const withCondition = (type) => ({ metadata: {}, spec: {}, status: { conditions: [{ type, message: 'any' }] } });

test.each([
  ['argo-cd', 'Application', withCondition('InvalidSpecError'), true],
  ['argo-cd', 'Application', withCondition('OrphanedResourceWarning'), false],
  ['tekton', 'TaskRun', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' }, spec: {} }, true],
  ['tekton', 'TaskRun', { metadata: {}, spec: {} }, false],
  ['flux-source', 'HelmRepository', { metadata: {}, spec: { type: 'oci' } }, true],
])('%s excuses the %s %j: %s', (name, kind, object, isExcused) => {
  expect(compilePredicate(factsOf(name, kind).ignoreWhen)(object)).toBe(isExcused);
});

const git = { repoURL: 'https://example.test/git', path: 'app' };
const chart = { repoURL: 'https://example.test/charts', chart: 'app', targetRevision: '1.0.0' };
const none = { repoURL: '' };

test.each([
  ['the same source', true, { source: git }, { source: git }],
  ['empty values', true, { source: { ...git, targetRevision: '', directory: { recurse: false } } }, { source: git }],
  ['a new revision', false, { source: { ...git, targetRevision: 'next' } }, { source: git }],
  ['a new path', false, { source: { ...git, path: 'other' } }, { source: git }],
  ['the same sources', true, { sources: [git, chart] }, { source: none, sources: [git, chart] }],
  ['a source that its sources outrank', true, { source: git, sources: [chart] }, { source: none, sources: [chart] }],
  ['a new chart version', false, { sources: [git, { ...chart, targetRevision: '2.0.0' }] }, { sources: [git, chart] }],
  ['a hydrated source', true, { sourceHydrator: { drySource: chart } }, { source: git }],
  ['nothing compared yet', false, { source: git }, undefined],
  ['a request to refresh', false, { source: git }, { source: git }, { 'argocd.argoproj.io/refresh': 'normal' }],
])('an Application with %s is answered: %s', (_, isAnswered, spec, comparedTo, annotations?) => {
  const object = JSON.stringify({ metadata: { annotations }, spec, status: { sync: { comparedTo } } });
  expect(compilePredicate(factsOf('argo-cd', 'Application').progress.expression)(JSON.parse(object))).toBe(isAnswered);
});

test.each([
  [{ skipImmediately: false }, { phase: 'Enabled' }, 'answered'],
  [{}, { phase: 'FailedValidation' }, 'answered'],
  [{ skipImmediately: true }, { phase: 'Enabled' }, 'waiting'],
  [{}, {}, 'waiting'],
  [{ paused: true }, {}, 'excused'],
])('a Schedule with %j and %j is %s', (spec, status, expected) => {
  const { progress, ignoreWhen } = factsOf('velero', 'Schedule');
  const holds = (expression) => compilePredicate(expression)({ metadata: {}, spec, status });
  expect({ excused: holds(ignoreWhen), answered: holds(progress.expression) }).toEqual({
    excused: expected === 'excused',
    answered: expected === 'answered',
  });
});

test('an ExternalSecret is never touched, since that would replace a generated password', () => {
  expect(factsOf('external-secrets', 'ExternalSecret').nudge).toBe('never');
});

test("Velero's queues are not on the port that it declares for metrics", () => {
  expect(profiles.get('velero').metrics.port).toBe(8080);
});
