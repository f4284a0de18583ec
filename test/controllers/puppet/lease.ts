import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, ownNamespace, tolerate } from './client.ts';
import { settings, state } from './process.ts';
import type { Settings } from './settings.ts';

type Options = NonNullable<Settings['lease']>;

interface Lease {
  metadata: { name: string; resourceVersion?: string };
  spec: { holderIdentity?: string; acquireTime?: string; renewTime?: string; leaseDurationSeconds?: number };
}

const identity = `${hostname()}_${randomUUID()}`;
const leases = `/apis/coordination.k8s.io/v1/namespaces/${ownNamespace}/leases`;
let lastSeen = { version: '', at: 0 };

function isOpenToUs({ metadata, spec }: Lease): boolean {
  if (lastSeen.version !== metadata.resourceVersion)
    lastSeen = { version: metadata.resourceVersion ?? '', at: Date.now() };
  const expired = Date.now() - lastSeen.at > (spec.leaseDurationSeconds ?? 0) * 1000;
  return expired || !spec.holderIdentity || spec.holderIdentity === identity;
}

async function acquireOrRenew({ name, seconds = 6, skewSeconds = 0 }: Options): Promise<boolean> {
  const old = await call<Lease>('GET', `${leases}/${name}`).catch(tolerate(404));
  if (old && !isOpenToUs(old)) return false;
  const renewTime = new Date(Date.now() + skewSeconds * 1000).toISOString().replace('Z', '000Z');
  const acquireTime = old?.spec.holderIdentity === identity ? old.spec.acquireTime : renewTime;
  const spec = { holderIdentity: identity, leaseDurationSeconds: seconds, acquireTime, renewTime };
  const write = old
    ? call('PUT', `${leases}/${name}`, { ...old, spec })
    : call('POST', leases, { metadata: { name }, spec });
  return Boolean(await write.catch(tolerate(409)));
}

export async function releaseLease({ name }: Options): Promise<void> {
  const lease = await call<Lease>('GET', `${leases}/${name}`);
  if (lease.spec.holderIdentity !== identity) return;
  await call('PATCH', `${leases}/${name}`, { spec: { holderIdentity: '' } });
}

/** Contends for the Lease until told to abandon it. */
export async function elect(options: Options, whileLeading: () => void): Promise<void> {
  while (!settings.abandonLease) {
    state.leading = await acquireOrRenew(options).catch(() => state.leading);
    if (state.leading) whileLeading();
    await sleep(1000);
  }
  state.leading = false;
  if (settings.abandonLease === 'released') await releaseLease(options);
}
