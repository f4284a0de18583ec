import { stringify } from 'yaml';
import { list, ref } from './objects.ts';
import { logsOf } from './workloads.ts';

const tail = (lines: string[], count: number): string => lines.slice(-count).join('\n');

async function describePod(pod: any): Promise<string> {
  const containers = (pod.status.containerStatuses ?? []).map(
    ({ name, ready, restartCount, state }: any) =>
      `${name} ready=${ready} restarts=${restartCount} ${JSON.stringify(state)}`,
  );
  const log = await logsOf(pod, { container: pod.spec.containers[0].name, tailLines: '15' }).catch(String);
  return [`Pod ${pod.metadata.name} ${pod.status.phase}`, ...containers, log].join('\n');
}

function describeResource({ kind, metadata, spec, status }: any): string {
  return `${kind} ${metadata.name}\n${stringify(kind === 'WatchPolicy' ? { status } : { spec, status }, { lineWidth: 0 })}`;
}

/** What a person would look up first: pods and their logs, warnings, policies and incidents. */
export async function describeNamespace(namespace: string): Promise<string> {
  const all = (kind: string): Promise<any[]> => list(ref(kind, namespace)).catch(() => []);
  const warnings = (await all('Event')).filter(
    ({ type, reason }) => type === 'Warning' && reason !== 'MissingClusterDNS',
  );
  return [
    `===== Namespace ${namespace}`,
    ...(await Promise.all((await all('Pod')).map(describePod))),
    tail(
      warnings.map((event) => `Warning ${event.involvedObject.name} ${event.reason}: ${event.message}`),
      8,
    ),
    ...(await all('WatchPolicy')).map(describeResource),
    ...(await all('WatchIncident')).slice(-3).map(describeResource),
  ].join('\n');
}

/** Log readers of the operators that this test file installed, by release. */
export const operatorLogs = new Map<string, () => Promise<string>>();

export async function diagnose(namespaces: string[]): Promise<string> {
  const sections = await Promise.all(namespaces.slice(0, 4).map(describeNamespace));
  const isRelevant = (line: string): boolean =>
    !/"level":(20|30|"debug"|"info")/.test(line) || namespaces.some((namespace) => line.includes(namespace));
  for (const [release, read] of operatorLogs) {
    const lines = (await read().catch(String)).split('\n');
    sections.push(`===== Log of ${release}\n${tail(lines.filter(isRelevant), 40)}`);
  }
  return sections.join('\n');
}
