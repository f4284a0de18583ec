import type { ContainerState, ContainerStatus, Pod } from '../api/objects.ts';
import { parseTime, type WallTime } from './time.ts';

/** A container that ran for longer than this got past start-up. */
const LONGEST_STARTUP_MS = 15 * 60_000;

export interface Crash {
  pod: Pod;
  outOfMemory: boolean;
  exitCode: number | undefined;
}

export function containerStatus(pod: Pod, container: string): ContainerStatus | undefined {
  return pod.status?.containerStatuses?.find(({ name }) => name === container);
}

/** On the node's clock. Undefined unless the container runs. */
export function startOf(pod: Pod, container: string): WallTime | undefined {
  return parseTime(containerStatus(pod, container)?.state?.running?.startedAt);
}

/** How the container's latest run to end did so. */
export function lastExit(status: ContainerStatus | undefined): ContainerState['terminated'] {
  return status?.state?.terminated ?? status?.lastState?.terminated;
}

/** How long that run lasted. 0 if none has ended. */
export function lastRunMs(status: ContainerStatus | undefined): number {
  const { startedAt = '', finishedAt = '' } = lastExit(status) ?? {};
  return Date.parse(finishedAt) - Date.parse(startedAt) || 0;
}

/** A crash loop or an out-of-memory kill. `runningForMs` is undefined while the container is down. */
export function findCrash(
  pod: Pod,
  container: string,
  runningForMs: number | undefined,
  graceMs: number,
): Crash | undefined {
  const status = containerStatus(pod, container);
  const exit = lastExit(status);
  if (!status || !exit || pod.metadata.deletionTimestamp) return undefined;
  const ranMs = lastRunMs(status);
  const outOfMemory = exit.reason === 'OOMKilled';
  const exits = status.restartCount + (status.state?.running ? 0 : 1);
  const loops = ranMs < LONGEST_STARTUP_MS && (exits >= 2 || status.state?.waiting?.reason === 'CrashLoopBackOff');
  // A cache-sync timeout ends each run after the same time, so one run must outlast the last.
  const provenAfterMs = Math.max(graceMs, Math.min(1.5 * ranMs, LONGEST_STARTUP_MS));
  if (!(loops || outOfMemory) || (runningForMs ?? 0) >= provenAfterMs) return undefined;
  return { pod, outOfMemory, exitCode: exit.exitCode };
}
