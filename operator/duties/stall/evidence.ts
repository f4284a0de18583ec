// Saves what a restart would destroy.
import { IncidentEvidence } from '../../api/incident-schema.ts';
import type { Pod } from '../../api/objects.ts';
import { keywordsOf } from '../../api/schema-parts.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { errorMessage } from '../../platform/kube/errors.ts';
import { getFromPod } from '../../platform/pod-http.ts';
import type { PolicyContext } from '../../target/context.ts';
import { readLogs } from '../../target/logs.ts';

const LOGS = keywordsOf(IncidentEvidence.properties.logs);
const DUMP = keywordsOf(IncidentEvidence.properties.dump);

function unavailable(error: unknown): string {
  return `(unavailable: ${errorMessage(error)})`;
}

/** Logs and dumps can hold secrets, so they are stored only with `evidence.logs`. */
export async function collectEvidence(
  kube: Kube,
  { policy, target }: PolicyContext,
  pod: Pod,
): Promise<IncidentEvidence> {
  const { logs: wanted, dump: endpoint } = policy.spec.evidence ?? {};
  if (!wanted) return { pod: pod.metadata.name };
  const [logs, dump] = await Promise.all([
    readLogs(kube, pod, target.container.name).then((text) => text.slice(-(LOGS.maxLength ?? 0)), unavailable),
    endpoint && getFromPod(pod, { ...endpoint, maxBytes: DUMP.maxLength ?? 0 }).then(({ body }) => body, unavailable),
  ]);
  return { pod: pod.metadata.name, logs, dump };
}
