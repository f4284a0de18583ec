// The API server's audit log: every request except those of the cluster's own components.
import { createReadStream, statSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { labDir } from './process.ts';

export interface AuditEvent {
  /** A watch appears twice: as ResponseStarted when it opens, and as ResponseComplete when it ends. */
  stage: string;
  verb: string;
  requestURI: string;
  requestReceivedTimestamp: string;
  stageTimestamp: string;
  user: { username: string };
  userAgent?: string;
  objectRef?: { apiGroup?: string; resource: string; subresource?: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
}

const auditLog = (): string => path.join(labDir(), 'audit.jsonl');

export function auditMark(): number {
  return statSync(auditLog()).size;
}

export async function auditSince(
  mark: number,
  filter: (event: AuditEvent) => unknown = () => true,
): Promise<AuditEvent[]> {
  const events: AuditEvent[] = [];
  for await (const line of createInterface({ input: createReadStream(auditLog(), { start: mark }) })) {
    const event = parseWhole(line);
    if (event && filter(event)) events.push(event);
  }
  return events;
}

/** The first and last lines may be cut, as the log is read while it is written. */
function parseWhole(line: string): AuditEvent | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** The pods evicted from a namespace, which is how the operator restarts a target. */
export async function evictionsSince(mark: number, namespace: string): Promise<string[]> {
  const events = await auditSince(mark, ({ objectRef, responseStatus, requestURI }) => {
    const isEviction = objectRef?.namespace === namespace && objectRef.subresource === 'eviction';
    return isEviction && responseStatus?.code === 201 && !requestURI.includes('dryRun');
  });
  return events.map((event) => event.objectRef?.name ?? '');
}
