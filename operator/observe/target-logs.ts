import type { Pod } from '../api/objects.ts';
import type { Kube } from '../kube/contract.ts';
import { PODS, resourcePath } from '../kube/resources.ts';

const TAIL_LINES = 500;
const MAX_LOG_BYTES = 512 * 1024;

/** The tail of a container's log. `previous` reads the run that last ended. */
export function readLogs(
  kube: Kube,
  pod: Pod,
  container: string,
  options: { previous?: boolean; sinceSeconds?: number } = {},
): Promise<string> {
  const query = { container, tailLines: TAIL_LINES, limitBytes: MAX_LOG_BYTES, ...options };
  return kube.text(resourcePath(PODS, pod.metadata, 'log'), MAX_LOG_BYTES, { query, timeoutMs: 10_000 });
}
