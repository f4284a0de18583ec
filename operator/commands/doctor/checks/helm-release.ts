// Reads the CRDs that a chart shipped out of Helm's own record of the release.
import { gunzipSync } from 'node:zlib';
import { valueAt } from '../../../api/field-path.ts';
import type { KubeObject } from '../../../api/objects.ts';
import type { Crd } from '../../../duties/churn/rules/stale-crd.ts';
import { parseDocuments } from '../../../platform/input/documents.ts';
import { isInstallOnly } from '../../vendor/crds.ts';

const MAX_RELEASE_BYTES = 64 * 1024 * 1024;

/** A Secret or a ConfigMap, by Helm's storage driver. */
export interface ReleaseRecord extends KubeObject {
  data?: { release?: string };
}

export interface HelmRelease {
  name: string;
  namespace: string;
  revision: number;
  /** Each with its text as the chart has it. */
  crds: { crd: Crd; text: string }[];
}

interface StoredRelease {
  name: string;
  namespace: string;
  version: number;
  chart: { files?: { name: string; data: string | null }[] | null };
}

function fromBase64(text: string): Buffer {
  return Buffer.from(text, 'base64');
}

export function decodeRelease({ kind, data }: ReleaseRecord): HelmRelease {
  const encoded = kind === 'Secret' ? fromBase64(data?.release ?? '').toString() : (data?.release ?? '');
  const json = gunzipSync(fromBase64(encoded), { maxOutputLength: MAX_RELEASE_BYTES }).toString();
  const { name, namespace, version, chart } = JSON.parse(json) as StoredRelease;
  const crds = (chart.files ?? [])
    .filter((file) => isInstallOnly(file.name))
    .flatMap((file) =>
      parseDocuments(new TextDecoder().decode(fromBase64(file.data ?? '')), file.name, { allowDuplicateKeys: true }),
    )
    .filter(({ value }) => valueAt(value, ['kind']) === 'CustomResourceDefinition')
    .map(({ value, text }) => ({ crd: value as Crd, text }));
  return { name, namespace, revision: version, crds };
}
