// A leader Lease is judged on our clock alone: its own time stamps come from the holder's, and only tell whose it is.
import type { Lease, Pod } from '../api/objects.ts';
import { lastWriteStamp } from './managed-fields.ts';
import { earliest, latest, LONG_AGO, plus, type Monotonic, type WallTime } from './time.ts';

const DEFAULT_DURATION_S = 15;
const TAKEOVER_MARGIN_MS = 10_000;
/** A creationTimestamp is cut to whole seconds. */
const CREATION_PRECISION_MS = 1000;

export interface LeaseDigest {
  identity: string;
  /** As the holder wrote it. It is never set against our clock. */
  renewTime: string;
  /** When it was last written, on the API server's clock. */
  writtenAt: WallTime | undefined;
  /** When the holder changed; LONG_AGO if that was before we looked. */
  heldSince: Monotonic;
  /** When we last saw another holder's record. */
  heldByOtherAt: Monotonic;
  /** When we first saw the record as it now is. */
  changedAt: Monotonic;
  durationMs: number;
  /** Its holder renews it. A lock that is taken once and kept is not an election. */
  renews: boolean;
  /** We saw it renewed by its present holder. */
  alive: boolean;
}

/** `late`: it comes from a list or a replay, and may have been written at any time since we last saw it. */
export function digestLease(
  { spec = {}, metadata }: Lease,
  previous: LeaseDigest | undefined,
  now: Monotonic,
  late = false,
): LeaseDigest {
  const { holderIdentity: identity = '', renewTime = '', acquireTime = renewTime } = spec;
  const sameHolder = previous?.identity === identity;
  if (sameHolder && previous.renewTime === renewTime) return previous;
  const statedMs = (spec.leaseDurationSeconds ?? DEFAULT_DURATION_S) * 1000;
  const seenSince = sameHolder ? previous.heldSince : previous ? now : LONG_AGO;
  const heldByOtherAt = sameHolder ? previous.heldByOtherAt : (previous?.changedAt ?? LONG_AGO);
  // Both stamps are the holder's, so their difference holds whatever its clock says.
  const heldForMs = late ? Date.parse(renewTime) - Date.parse(acquireTime) || 0 : 0;
  return {
    identity,
    renewTime,
    writtenAt: lastWriteStamp(metadata),
    heldSince: earliest(seenSince, latest(heldByOtherAt, plus(now, -heldForMs))),
    heldByOtherAt,
    changedAt: now,
    // A released Lease says one second, which is not what its contenders wait for.
    durationMs: identity === '' ? (previous?.durationMs ?? DEFAULT_DURATION_S * 1000) : statedMs,
    renews: sameHolder || (previous?.renews ?? false) || renewTime !== acquireTime,
    alive: previous !== undefined && identity !== '',
  };
}

/** Holders call themselves by their pod's name, often with a suffix after an underscore. */
function isHeldBy(identity: string, podName: string): boolean {
  return identity === podName || identity.startsWith(`${podName}_`);
}

/** Others use another suffix, or a host name that is not the pod's. Either could also be a stranger's identity. */
export function mayBeHeldBy(identity: string, { metadata, spec }: Pod): boolean {
  const host = spec.hostNetwork ? spec.nodeName?.split('.')[0] : spec.hostname;
  return [metadata.name, host].some(
    (name) => name && identity.startsWith(name) && /^($|[-_.])/.test(identity.slice(name.length)),
  );
}

/** `isNamed`: the policy or the profile says that this Lease is the target's, so a looser match will do. */
export function holderAmong(pods: Pod[], { identity, renewTime }: LeaseDigest, isNamed: boolean): Pod | undefined {
  const holders = pods.filter((pod) => {
    const isExact = isHeldBy(identity, pod.metadata.name);
    if (!isExact && !(isNamed && mayBeHeldBy(identity, pod))) return false;
    // Such a pod has the same name as the one before it, whose record it must not inherit.
    const isNameReused = !isExact || pod.metadata.ownerReferences?.some(({ kind }) => kind === 'StatefulSet');
    const createdBy = Date.parse(pod.metadata.creationTimestamp ?? '') + CREATION_PRECISION_MS;
    return !isNameReused || Date.parse(renewTime) >= createdBy;
  });
  return holders.length === 1 ? holders[0] : undefined;
}

/** Long enough for any standby to have taken over. */
export function abandonedAfterMs(durationMs: number): number {
  return Math.max(2 * durationMs, durationMs + TAKEOVER_MARGIN_MS);
}
