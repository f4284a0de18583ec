// The API server hides the failures of a webhook that fails open. So we send it a dry-run request that only our own
// webhook matches, and look whether the answer bears our mark.
import { setTimeout as sleep } from 'node:timers/promises';
import { GROUP } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import { CONFIGMAPS, resourcePath } from '../../api/resources.ts';
import type { WebhookFault } from '../../model/admission.ts';
import type { PatchOperation } from '../../model/json-patch.ts';
import type { Config } from '../config.ts';
import type { Platform } from '../platform.ts';
import { entryFor, type Endpoint, type Entry } from './configuration.ts';
import { creationOf } from './route.ts';

export const PROBE_PATH = 'probe';
const PROBE_LABEL = `${GROUP}/probe`;
/** The API server takes a moment to use a new configuration. */
const RETRY_DELAYS_MS = [20, 50, 100, 200, 400, 800, 1600];
const PATIENCE_MS = 4000;

export type Reachability = { reachable: true } | ({ reachable: false } & WebhookFault);

/** `revision` identifies the other entries, so the mark also shows that they are in force. */
export function probeEntry(revision: string, endpoint: Endpoint): Entry {
  const match = {
    rules: [creationOf('configmaps')],
    namespaces: [endpoint.namespace],
    objectSelector: { matchLabels: { [PROBE_LABEL]: endpoint.name } },
    matchConditions: [],
  };
  return entryFor('probe', `${PROBE_PATH}/${revision}`, match, endpoint);
}

export function answerProbe(revision: string): PatchOperation[] {
  return [{ op: 'add', path: '/data', value: { revision } }];
}

export async function probe({ config, kube, clock }: Platform, revision: string): Promise<boolean> {
  const body = { metadata: { name: `${config.name}-probe`, labels: { [PROBE_LABEL]: config.name } } };
  const deadline = clock.now() + PATIENCE_MS;
  for (const delay of RETRY_DELAYS_MS) {
    await sleep(delay);
    const answer = await kube.request<KubeObject & { data?: { revision?: string } }>(
      'POST',
      resourcePath(CONFIGMAPS, { namespace: config.namespace }),
      { query: { dryRun: 'All' }, body },
    );
    if (answer.data?.revision === revision) return true;
    if (clock.now() > deadline) break;
  }
  return false;
}

export function describeUnreachable({ namespace, name, webhookPort }: Config): string {
  return (
    `the API server cannot reach the webhook at Service ${namespace}/${name}. Let the control plane reach port ` +
    `${webhookPort} of its pods (firewall, NetworkPolicy), or set the chart's webhook.port or hostNetwork`
  );
}
