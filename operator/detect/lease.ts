// A leader Lease is judged on our clock alone: its own time stamps come from the holder's.
import { formatDuration } from '../api/duration.ts';
import type { Lease } from '../api/objects.ts';
import type { Finding } from './finding.ts';

const DEFAULT_DURATION_S = 15;
const TAKEOVER_MARGIN_MS = 10_000;

export interface LeaseDigest {
  identity: string;
  renewTime: string;
  /** Clock.now() at which we saw the holder change; -Infinity if we never have. */
  heldSince: number;
  /** Clock.now() at which we first saw the record as it now is. */
  changedAt: number;
  durationMs: number;
  /** Its holder renews it. A lock that is taken once and kept is not an election. */
  renews: boolean;
  /** We saw it renewed by its present holder. */
  alive: boolean;
}

export function digestLease({ spec = {} }: Lease, previous: LeaseDigest | undefined, now: number): LeaseDigest {
  const { holderIdentity: identity = '', renewTime = '', acquireTime = renewTime } = spec;
  const sameHolder = previous?.identity === identity;
  if (sameHolder && previous.renewTime === renewTime) return previous;
  return {
    identity,
    renewTime,
    heldSince: sameHolder ? previous.heldSince : previous ? now : -Infinity,
    changedAt: now,
    // A released Lease says one second, which is not what its contenders wait for.
    durationMs:
      identity === '' && previous ? previous.durationMs : (spec.leaseDurationSeconds ?? DEFAULT_DURATION_S) * 1000,
    renews: sameHolder || (previous?.renews ?? false) || renewTime !== acquireTime,
    alive: previous !== undefined && identity !== '',
  };
}

/** Holders call themselves by their pod's name, often with a suffix after an underscore. */
export function isHeldBy(identity: string, podName: string): boolean {
  return identity === podName || identity.startsWith(`${podName}_`);
}

/** Long enough for any standby to have taken over. */
export function abandonedAfterMs(durationMs: number): number {
  return Math.max(2 * durationMs, durationMs + TAKEOVER_MARGIN_MS);
}

export function leaderlessFinding(namespace: string, name: string, durationMs: number): Finding {
  const silence = formatDuration(abandonedAfterMs(durationMs));
  return {
    class: 'Leaderless',
    summary: `Nobody has renewed Lease ${namespace}/${name} for ${silence}, although the controller's pods are Ready.`,
    evidence: {
      objectCount: 1,
      objects: [{ kind: 'Lease', namespace, name, detail: 'spec.renewTime has stopped changing' }],
    },
  };
}
