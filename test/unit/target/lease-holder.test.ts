import { expect, test } from 'vitest';
import { digestLease } from '../../../operator/model/lease.ts';
import { LeaseObserver } from '../../../operator/target/lease.ts';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

function pod(name: string, { kind = 'ReplicaSet', created = 0, spec = {} } = {}): any {
  return {
    metadata: { name, uid: `${name}@${created}`, creationTimestamp: at(created), ownerReferences: [{ kind }] },
    spec,
  };
}

/** Follows one Lease, which the profile may name. */
function following(isNamed = false) {
  const items = new Map();
  const watches = { cache: () => ({ items, state: () => ({ live: true, since: 0 }) }) };
  const observer = new LeaseObserver({ watches } as any, () => {}, 'ns');
  const policy: any = { metadata: { namespace: 'ns' }, spec: { target: {} } };
  const profile: any = isNamed ? { lease: { name: 'lock' } } : {};
  return (holderIdentity: string, renewed: number, ...pods: any[]) => {
    const lease: any = { metadata: {}, spec: { holderIdentity, acquireTime: at(5), renewTime: at(renewed) } };
    items.set('ns/lock', digestLease(lease, items.get('ns/lock'), renewed * 1000));
    return observer.observe(policy, profile, pods, {} as any);
  };
}

test("a StatefulSet's pod does not inherit the Lease of its predecessor", async () => {
  const see = following();
  const [first, second] = [0, 100].map((created) => pod('db-0', { kind: 'StatefulSet', created }));
  expect(await see('db-0_a', 100.2, first)).toMatchObject({ holder: 'db-0', inUse: true });
  // The new pod may have its election turned off.
  expect(await see('db-0_a', 100.2, second)).toMatchObject({ holder: undefined, inUse: false });
  expect(await following()('db-0_a', 100.2, second)).toBeUndefined();
  expect(await see('db-0_b', 115, second)).toMatchObject({ holder: 'db-0', inUse: true });
});

test('a pod with a name of its own is the holder whatever its clock says', async () => {
  const late = pod('web-abc-x', { created: 3600 });
  expect(await following()('web-abc-x_a', 10, late)).toMatchObject({ holder: 'web-abc-x' });
});

test.each([
  ['web-abc-x-external-cert-manager-controller', {}],
  ['web-abc-x.web.ns.svc.cluster.local_a', {}],
  ['node-1_a', { hostNetwork: true, nodeName: 'node-1.example.com' }],
  ['node-1.example.com_a', { hostNetwork: true, nodeName: 'node-1.example.com' }],
  ['fixed_a', { hostname: 'fixed' }],
])('%s is recognised only on a Lease that is named', async (identity, spec) => {
  const pods = [pod('web-abc-y'), pod('web-abc-x', { spec })];
  expect(await following(true)(identity, 10, ...pods)).toMatchObject({ holder: 'web-abc-x' });
  expect(await following(false)(identity, 10, ...pods)).toBeUndefined();
});

test('an identity that fits two pods, or only starts like one, names none', async () => {
  const spec = { hostname: 'fixed' };
  expect(await following(true)('fixed_a', 10, pod('a', { spec }), pod('b', { spec }))).toBeUndefined();
  expect(await following(true)('db-10_a', 10, pod('db-1'))).toBeUndefined();
});

test('a Lease that is first seen released does not count as lasting one second', () => {
  const released: any = { metadata: {}, spec: { holderIdentity: '', leaseDurationSeconds: 1 } };
  expect(digestLease(released, undefined, 0).durationMs).toBe(15_000);
});

test.for([
  { seen: 'as it happened', late: false, heldFor: 0, since: 100 },
  { seen: 'in a list', late: true, heldFor: 30, since: 70 },
  {
    seen: 'in a list, with an acquireTime from before we last saw its predecessor',
    late: true,
    heldFor: 90,
    since: 20,
  },
])("a handover seen $seen is dated at $since s, whatever its holder's clock says", ({ late, heldFor, since }) => {
  for (const skew of [0, 86_400]) {
    const record = (holderIdentity: string, acquired: number, renewed: number): any => ({
      metadata: {},
      spec: { holderIdentity, acquireTime: at(skew + acquired), renewTime: at(skew + renewed) },
    });
    const before = digestLease(record('old', 0, 20), undefined, 20_000, true);
    const inOneStep = digestLease(record('new', 100 - heldFor, 100), before, 100_000, late);
    const acquired = digestLease(record('new', 100 - heldFor, 100 - heldFor), before, 100_000, late);
    const replayed = digestLease(record('new', 100 - heldFor, 100), acquired, 100_000, late);
    const renewedLater = digestLease(record('new', 100 - heldFor, 110), replayed, 105_000);
    expect([inOneStep, replayed, renewedLater].map(({ heldSince }) => heldSince / 1000)).toEqual([since, since, since]);
  }
});
