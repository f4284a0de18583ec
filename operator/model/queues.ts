// What a controller's own metrics say about its work queues, and which kind each queue serves.
import type { Container } from '../api/objects.ts';
import type { MetricsEndpoint, PolicySpec } from '../api/policy-schema.ts';
import type { Profile, Series } from '../api/profile-schema.ts';
import { parseMetrics, type Sample } from './metrics-text.ts';
import type { WatchedKind } from './watched-kind.ts';

type Role = Exclude<keyof Series, 'queueLabels'>;

/** The profile's `series` say what each of these means. A role that the controller does not publish is absent. */
export type QueueReading = Partial<Record<Role, number>>;

export interface QueueSample extends Sample {
  role: Role;
  /** In lower case, without punctuation. */
  queue: string;
}

/** What a queue is matched by. */
export interface QueuedKind {
  kind: string;
  plural: string;
  /** The profile's names for its queues, in which `*` is any text. */
  queues?: string[];
}

export function queuedKind({ resource, facts }: Pick<WatchedKind, 'resource' | 'facts'>): QueuedKind {
  return { ...resource, queues: facts.queues };
}

/** Of one page of a controller's metrics. */
export const MAX_METRICS_BYTES = 8 * 2 ** 20;
const ROLES: Role[] = ['heard', 'finished', 'waiting', 'active', 'longestRunning', 'position', 'standingBy'];
const NOT_ADDITIVE = new Set<Role>(['longestRunning', 'position']);

/** The policy's endpoint, or else the profile's as the container's flags leave it. */
export function metricsEndpoint(
  spec: Pick<PolicySpec, 'target'> | undefined,
  { profile: { metrics }, container }: { profile: Profile; container: Container },
): MetricsEndpoint | undefined {
  if (spec?.target.metrics) return spec.target.metrics;
  const words = [...(container.command ?? []), ...(container.args ?? [])];
  const flag = metrics?.insecureFlag;
  const insecure = flag !== undefined && (words.includes(flag) || words.includes(`${flag}=true`));
  return metrics && insecure ? { ...metrics, scheme: 'http' } : metrics;
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll(/[^a-z0-9*]/g, '');
}

/** The series of a Prometheus text page that the profile names. The rest is not kept, which bounds memory. */
export function parseQueues(page: string, series: Series = {}): QueueSample[] {
  const patterns = ROLES.flatMap((role) =>
    (series[role] ?? []).map((name) => ({
      role,
      pattern: new RegExp(`^${name.replace(/^\*/, '.*').replace(/\*$/, '(.+)')}$`),
    })),
  );
  const known = new Map<string, (typeof patterns)[number] | undefined>();
  const matchOf = (name: string): (typeof patterns)[number] | undefined => {
    const isMatch = ({ pattern }: { pattern: RegExp }): boolean => pattern.test(name);
    if (!known.has(name)) known.set(name, patterns.find(isMatch));
    return known.get(name);
  };
  return parseMetrics(page, (name) => matchOf(name) !== undefined).flatMap((sample) => {
    const match = matchOf(sample.name);
    if (!match) return [];
    const label = series.queueLabels?.find((name) => Object.hasOwn(sample.labels, name));
    const queue = match.pattern.exec(sample.name)?.[1] ?? sample.labels[label ?? ''] ?? '';
    return { ...sample, role: match.role, queue: plain(queue) };
  });
}

function isNamedAfter(queue: string, { kind, plural }: QueuedKind, suffixes: string[]): boolean {
  return [plain(kind), `${plain(kind)}s`, plural].some((name) => suffixes.some((suffix) => queue === name + suffix));
}

function matchesGlob(text: string, glob: string): boolean {
  const [first = '', ...parts] = glob.split('*');
  const last = parts.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of parts) if (at >= 0) at = text.includes(part, at) ? text.indexOf(part, at) + part.length : -1;
  return at >= 0 && text.slice(at).endsWith(last);
}

/** `others` are the controller's other kinds: `ingresscontroller` is IngressController's before it is Ingress's. */
export function isQueueOf(queue: string, kind: QueuedKind, others: readonly QueuedKind[] = []): boolean {
  if (kind.queues) return kind.queues.some((name) => matchesGlob(queue, plain(name)));
  if (isNamedAfter(queue, kind, [''])) return true;
  return (
    isNamedAfter(queue, kind, ['controller', 'reconciler']) && !others.some((other) => isNamedAfter(queue, other, ['']))
  );
}

/** The samples' queues taken as one. Undefined if there are none. */
export function combined(samples: readonly QueueSample[]): QueueReading | undefined {
  const reading: QueueReading = {};
  for (const { role, value } of samples) {
    reading[role] = NOT_ADDITIVE.has(role) ? Math.max(reading[role] ?? 0, value) : (reading[role] ?? 0) + value;
  }
  return samples.length > 0 ? reading : undefined;
}

/** The kind's queues taken as one. Undefined if none is the kind's. */
export function readingOf(
  samples: readonly QueueSample[],
  kind: QueuedKind,
  others: readonly QueuedKind[] = [],
): QueueReading | undefined {
  return combined(samples.filter(({ queue }) => isQueueOf(queue, kind, others)));
}

/** The gauges that show work, for an incident. */
export function queueEvidence(samples: readonly QueueSample[]): { series: string; value: number }[] {
  const telling = samples.filter(
    ({ role, value }) => value > 0 && ['longestRunning', 'waiting', 'active'].includes(role),
  );
  return telling.map(({ name, labels, value }) => {
    const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`);
    return { series: pairs.length > 0 ? `${name}{${pairs.join(',')}}` : name, value };
  });
}
