import { randomBytes, X509Certificate } from 'node:crypto';
import type { WallTime } from '../../model/time.ts';
import type { KeyPair } from './key-pair.ts';

const DAY_MS = 86_400_000;
const LIFETIME_MS = 365 * DAY_MS;
const RENEW_BEFORE_MS = 120 * DAY_MS;
/** Allows for an API server whose clock is behind ours. */
const BACKDATE_MS = DAY_MS;
/** Time for every API server to learn of a new certificate before any replica presents it. */
const OVERLAP_MS = 60_000;

export interface Credentials {
  current: KeyPair;
  previous: KeyPair | undefined;
  /** Starts each webhook path, so that nobody but the API server can ask what a policy would do. */
  token: string;
}

/** The very credentials passed in, unless they need a new certificate. */
export async function renewed(stored: Credentials | undefined, host: string, wall: WallTime): Promise<Credentials> {
  if (stored && isValid(stored.current, host, wall, RENEW_BEFORE_MS)) return stored;
  const { issueKeyPair } = await import('./key-pair.ts');
  return {
    current: await issueKeyPair({
      host,
      notBefore: new Date(wall - BACKDATE_MS),
      notAfter: new Date(wall + LIFETIME_MS),
    }),
    previous: stored && isValid(stored.current, host, wall, OVERLAP_MS) ? stored.current : undefined,
    token: stored?.token ?? randomBytes(16).toString('hex'),
  };
}

export function pairToServe({ current, previous }: Credentials, wall: WallTime): KeyPair {
  const issuedAt = new X509Certificate(current.cert).validFromDate.getTime() + BACKDATE_MS;
  return previous && wall < issuedAt + OVERLAP_MS ? previous : current;
}

export function caBundle({ current, previous }: Credentials): string {
  return Buffer.from(current.cert + (previous?.cert ?? '')).toString('base64');
}

function isValid({ cert }: KeyPair, host: string, wall: WallTime, forMs: number): boolean {
  const certificate = new X509Certificate(cert);
  return (
    certificate.checkHost(host) !== undefined &&
    certificate.validFromDate.getTime() <= wall &&
    wall + forMs < certificate.validToDate.getTime()
  );
}
