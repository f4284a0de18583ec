import type { Pod } from '../api/objects.ts';
import { startOf } from './crashes.ts';
import { manages } from './managed-fields.ts';
import { latest, NO_DATE, parseTime, plus, type WallTime } from './time.ts';

/** A kubelet reports within this long, so a smaller difference says nothing about its clock. */
const REPORTED_WITHIN_MS = 5000;

/**
 * How far the clock of a pod's node is behind the API server's, from the two stamps on the kubelet's last report.
 * A report without a new stamp gives too much, which only makes a start seem more recent.
 */
export function nodeClockLagMs({ metadata, status }: Pod): number {
  const report = metadata.managedFields?.find((entry) => manages(entry, ['f:status', 'f:containerStatuses']));
  const containers = [status?.containerStatuses, status?.initContainerStatuses, status?.ephemeralContainerStatuses];
  const stamps = [
    ...(status?.conditions ?? []).filter(({ type }) => type === 'Ready').map((ready) => ready.lastTransitionTime),
    ...containers.flatMap((list) => list ?? []).map(({ state }) => state?.running?.startedAt),
  ];
  const lagMs = (parseTime(report?.time) ?? NaN) - latest(NO_DATE, ...stamps.flatMap((text) => parseTime(text) ?? []));
  return Number.isFinite(lagMs) && Math.abs(lagMs) > REPORTED_WITHIN_MS ? lagMs : 0;
}

/** Can be set against the times in managedFields. Undefined unless the container runs. */
export function startOnServerClock(
  { pod, nodeLagMs = 0 }: { pod: Pod; nodeLagMs?: number },
  container: string,
): WallTime | undefined {
  const startedAt = startOf(pod, container);
  return startedAt && plus(startedAt, nodeLagMs);
}
