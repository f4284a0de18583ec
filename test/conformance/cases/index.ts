// The faults and false alarms that were seen on one controller. They are played after the script's steps.
import { certManagerCases } from './cert-manager.ts';
import { clusterApiOperatorCases } from './cluster-api-operator.ts';
import { kustomizeCases, sourceCases } from './flux.ts';
import { kopfCases } from './kopf.ts';
import type { Cases } from './parts.ts';

export const casesByProfile: Record<string, Cases> = {
  'cert-manager': certManagerCases,
  'cluster-api-operator': clusterApiOperatorCases,
  'flux-kustomize': kustomizeCases,
  'flux-source': sourceCases,
  kopf: kopfCases,
};
