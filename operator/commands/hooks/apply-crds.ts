import { readdir } from 'node:fs/promises';
import { gt, valid } from 'semver';
import { CRD_VERSION_ANNOTATION } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import { CRDS, resourcePath } from '../../api/resources.ts';
import { dataFile } from '../../platform/data-files.ts';
import { readDocuments } from '../../platform/input/read.ts';
import type { Kube } from '../../platform/kube/client.ts';

function releaseOf(crd: KubeObject | undefined): string {
  return valid(crd?.metadata.annotations?.[CRD_VERSION_ANNOTATION]) ?? '0.0.0';
}

async function applyCrd(kube: Kube, crd: KubeObject): Promise<string> {
  const { name } = crd.metadata;
  const live = releaseOf(await kube.get(CRDS, { name }));
  // Releases share the CRDs, and an older schema would prune what a newer release writes.
  if (gt(live, releaseOf(crd))) return `${name}: kept, as it is from the newer release ${live}`;
  await kube.request('PATCH', resourcePath(CRDS, { name }), {
    // Helm 4 applies crds/ on each install, and would conflict with any other manager.
    query: { fieldManager: 'helm', force: true },
    headers: { 'content-type': 'application/apply-patch+yaml' },
    body: crd,
  });
  return `${name}: applied ${releaseOf(crd)}`;
}

/** Brings the cluster's CRDs up to those that ship with this program. */
export async function applyCrds(kube: Kube, report: (line: string) => void): Promise<void> {
  for (const file of await readdir(dataFile('crds'))) {
    for (const { value } of await readDocuments(dataFile('crds', file))) {
      report(await applyCrd(kube, value as KubeObject));
    }
  }
}
