// A controller that is ready to be installed, and how one is read from a folder.
import fs from 'node:fs/promises';
import path from 'node:path';
import { Type } from 'typebox';
import { Value } from 'typebox/value';
import { readDocuments } from '../../operator/platform/input/read.ts';
import { loadProfiles } from '../../operator/platform/profiles/load.ts';
import { readyPolicies } from '../../scripts/generate-controllers.ts';
import { importImage, type Ref } from '../support/index.ts';
import { samplesByProfile } from './samples/index.ts';
import type { Samples } from './samples/samples.ts';

export interface Installation {
  product: string;
  version: string;
  /** They hold the workload that the policy targets. */
  manifests: Ref[];
  policy: Ref;
  samples: Samples;
  /** Where the samples go. Default: a new namespace. */
  sampleNamespace?: string;
  /** Its https metrics refuse any token. */
  anonymousMetrics?: boolean;
  /** Entries for the chart's `profiles`. */
  profiles?: Record<string, object>;
}

const Description = Type.Object(
  {
    profile: Type.String(),
    version: Type.String(),
    base: Type.Optional(Type.Union([Type.Literal('busybox'), Type.Literal('python')])),
    entrypoint: Type.Optional(Type.Array(Type.String())),
    env: Type.Optional(Type.Record(Type.String(), Type.String())),
    ownNamespaceOnly: Type.Optional(Type.Boolean()),
  },
  { additionalProperties: false },
);

export function productOf(profile: string): string {
  return loadProfiles().get(profile)?.description ?? profile;
}

export async function shippedPolicy(profile: string): Promise<Ref> {
  const found = (await readyPolicies()).find(({ policy }) => policy.spec.profile === profile);
  if (!found) throw new Error(`No policy in policies/ has the profile ${profile}`);
  return found.policy;
}

export function workloadOf({ manifests, policy }: Pick<Installation, 'manifests' | 'policy'>): Ref {
  const namespace = policy.metadata?.namespace;
  const { kind = 'Deployment', name } = policy.spec.target;
  const found = manifests.find(
    (one) => one.kind === kind && one.metadata?.name === name && one.metadata?.namespace === namespace,
  );
  if (!found) throw new Error(`The shipped policy targets the ${kind} ${namespace}/${name}, which the manifests lack`);
  return found;
}

async function valuesIn(file: string): Promise<any[]> {
  return (await readDocuments(file)).map(({ value }) => value).filter(Boolean);
}

/** docs/conformance.md describes the folder. */
export async function readFolder(folder: string): Promise<Installation> {
  const file = path.join(folder, 'controller.yaml');
  const [description] = await valuesIn(file);
  const [problem] = Value.Errors(Description, description);
  if (problem) throw new Error(`${file}: ${problem.instancePath}: ${problem.message}`);
  const { profile, version, base = 'busybox', entrypoint, env, ownNamespaceOnly } = description;
  const samples = samplesByProfile[profile];
  if (!samples) throw new Error(`${file}: there are samples only for ${Object.keys(samplesByProfile).join(', ')}`);

  const [policy, manifests] = await Promise.all([
    shippedPolicy(profile),
    valuesIn(path.join(folder, 'manifests.yaml')),
  ]);
  const [container] = workloadOf({ manifests, policy }).spec.template.spec.containers;
  // The upstream path and the version stay in the name, so that the profile recognises the image.
  const name = container.image.replace(/[:@][^/]*$/, '');
  const files = { '/': await fs.realpath(path.join(folder, 'root')) };
  container.image = await importImage({ name, tag: version, base, files, entrypoint, env, user: '65532:65532' });
  const sampleNamespace = ownNamespaceOnly ? policy.metadata?.namespace : undefined;
  return {
    product: productOf(profile),
    version,
    manifests,
    policy,
    samples,
    sampleNamespace,
  };
}
