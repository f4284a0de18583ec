// Helm installs a chart's crds/ once and never upgrades them.
import { objectKey } from '../../../api/objects.ts';
import { CONFIGMAPS, CRDS, SECRETS } from '../../../api/resources.ts';
import type { Crd } from '../../../duties/churn/rules/stale-crd.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import { someOf } from '../../text.ts';
import type { Problem } from '../problem.ts';
import { missingFromLive } from './crd-difference.ts';
import { decodeRelease, type HelmRelease, type ReleaseRecord } from './helm-release.ts';

export interface OutdatedCrd {
  release: { name: string; namespace: string };
  name: string;
  /** Undefined: the whole CRD. */
  missing: string[] | undefined;
  /** The release's CRD, as YAML. */
  text: string;
}

async function outdatedIn(
  reader: ClusterReader,
  { name, namespace, revision, crds }: HelmRelease,
): Promise<OutdatedCrd[]> {
  const outdated: OutdatedCrd[] = [];
  for (const { crd, text } of crds) {
    const live = await reader.kube.get<Crd>(CRDS, { name: crd.metadata.name });
    const missing = live && missingFromLive(crd, live);
    // A CRD that is absent after a first install was skipped on purpose.
    if (missing ? missing.length > 0 : revision > 1) {
      outdated.push({ release: { name, namespace }, name: crd.metadata.name, missing, text });
    }
  }
  return outdated;
}

/** Reads one release at a time, since each can unpack to many megabytes. */
export async function findOutdatedCrds(reader: ClusterReader, namespace: string | undefined): Promise<OutdatedCrd[]> {
  const outdated: OutdatedCrd[] = [];
  const deployed = { namespace, labelSelector: 'owner=helm,status=deployed', metadataOnly: true };
  for (const storage of [SECRETS, CONFIGMAPS]) {
    for (const name of await reader.collect(storage, ({ metadata }) => metadata, deployed)) {
      await reader.attempt(`the CRDs of Helm release ${objectKey(name)}`, async () => {
        const record = await reader.kube.get<ReleaseRecord>(storage, name);
        if (record) outdated.push(...(await outdatedIn(reader, decodeRelease(record))));
      });
    }
  }
  return outdated;
}

export function printCrdsCommand({ namespace }: OutdatedCrd['release']): string {
  return `watchpolicy doctor -n ${namespace} --print-crds | kubectl apply --server-side --force-conflicts -f -`;
}

export function outdatedCrdProblems(outdated: OutdatedCrd[]): Problem[] {
  const byRelease = Map.groupBy(outdated, ({ release }) => objectKey(release));
  return [...byRelease.values()].flatMap((crds) => {
    const release = crds[0]?.release;
    if (!release) return [];
    const stale = crds.some(({ missing }) => missing);
    return {
      severity: stale ? 'warning' : 'note',
      class: 'StaleCrd',
      namespace: release.namespace,
      subject: `Helm release ${release.name}`,
      summary: stale
        ? "The cluster's CRDs are older than this release's, since Helm never upgrades crds/. The API server drops the fields that they lack."
        : 'This release ships CRDs that the cluster lacks. An upgrade installs none, unless you skipped them on purpose.',
      evidence: crds.map(({ name, missing }) => `${name} ${missing ? `lacks ${someOf(missing)}` : 'is not installed'}`),
      fix: printCrdsCommand(release),
    };
  });
}

/** One YAML stream for `kubectl apply`. Of two releases with one CRD, the one that adds more is the newer. */
export function crdManifests(outdated: OutdatedCrd[]): string {
  const newestLast = outdated.toSorted((a, b) => (a.missing?.length ?? 0) - (b.missing?.length ?? 0));
  const texts = [...new Map(newestLast.map(({ name, text }) => [name, text])).values()];
  return texts.map((text) => `${text.startsWith('---') ? '' : '---\n'}${text.trimEnd()}\n`).join('');
}
