import { argoCd } from './argo-cd.ts';
import { certManager } from './cert-manager.ts';
import { clusterApi, clusterApiOperator } from './cluster-api.ts';
import { crossplane } from './crossplane.ts';
import { externalSecrets } from './external-secrets.ts';
import { fluxHelm, fluxKustomize, fluxSource } from './flux.ts';
import { kopfWidgets } from './frameworks.ts';
import { keda } from './keda.ts';
import { prometheusOperator } from './prometheus-operator.ts';
import { rabbitmq } from './rabbitmq.ts';
import type { Samples } from './samples.ts';
import { strimzi } from './strimzi.ts';
import { velero } from './velero.ts';

export const samplesByProfile: Record<string, Samples> = {
  'argo-cd': argoCd,
  'cert-manager': certManager,
  'cluster-api': clusterApi,
  'cluster-api-operator': clusterApiOperator,
  crossplane,
  'external-secrets': externalSecrets,
  'flux-helm': fluxHelm,
  'flux-kustomize': fluxKustomize,
  'flux-source': fluxSource,
  keda,
  kopf: kopfWidgets('example.com'),
  'prometheus-operator': prometheusOperator,
  rabbitmq,
  strimzi,
  velero,
};
