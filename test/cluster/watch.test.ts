import { describe, test } from 'vitest';
import { systemClock } from '../../operator/platform/runtime/clock.ts';
import { installCrd, rule } from '../support/controllers-target.ts';
import { applyAll, createNamespace, eventually, find, patch, remove, serviceAccount } from '../support/index.ts';
import { broken, isList, live, ownKind, tokenOf, watchThroughProxy } from '../support/watching.ts';

async function watchedWidget(options?: Parameters<typeof watchThroughProxy>[0]) {
  const own = await ownKind();
  await own.put('a', 1);
  const rig = await watchThroughProxy(options);
  const recorder = rig.record({ kind: own.kind });
  const since = await live(recorder.cache);
  return { ...own, ...rig, ...recorder, since };
}

describe.concurrent('a shared watch', () => {
  test('serves many caches with one connection, and lists a burst of them once', async ({ expect }) => {
    const { kind, namespace, put, widget } = await ownKind();
    const other = await createNamespace('watch');
    await Promise.all([put('a', 1), put('b', 2), put('c', 3, other)]);
    const { proxy, record } = await watchThroughProxy();
    const all = record({ kind });
    const elsewhere = record({ kind, namespaces: [other] });
    const named = Array.from({ length: 50 }, () => record({ kind, namespaces: [namespace], name: 'a' }));
    await Promise.all([all, elsewhere, ...named].map(({ cache }) => live(cache)));
    await put('a', 4);
    await remove(widget('b'));
    await eventually(() => expect(all.values()).toEqual({ a: 4, c: 3 }));
    expect(all.removed).toEqual([`${namespace}/b`]);
    expect(elsewhere.seen).toEqual([{ name: 'c', value: 3, origin: 'list' }]);
    for (const { seen } of named)
      expect(seen.map(Object.values)).toEqual([
        ['a', 1, 'list'],
        ['a', 4, 'watch'],
      ]);
    expect(proxy.watches()).toHaveLength(1);
    expect(proxy.requests.filter(isList)).toHaveLength(1);
    for (const { cache } of [all, elsewhere, ...named]) cache.close();
    await eventually(() => expect(proxy.watches()).toEqual([]));
  });

  test('lists only the scope of a late cache, and loses no change that races with that list', async ({ expect }) => {
    const { kind, namespace, put, widget, proxy, record, cache, values, since } = await watchedWidget();
    await Promise.all([put('gone', 1), put('same', 1)]);
    proxy.intercept({
      async after(request) {
        if (!isList(request)) return;
        await Promise.all([put('a', 2), put('new', 1), remove(widget('gone'))]);
        await eventually(() => expect(values()).toEqual({ a: 2, same: 1, new: 1 }));
      },
    });
    const late = record({ kind, namespaces: [namespace] });
    await live(late.cache);
    expect(late.values()).toEqual({ a: 2, same: 1, new: 1 });
    expect(late.seen.filter(({ name }) => name === 'a').map(({ value }) => value)).toEqual([2]);
    expect(proxy.requests.findLast(isList)?.path).toContain(`/namespaces/${namespace}/`);
    expect(cache.state()).toEqual({ live: true, since });
  });

  test('asks for metadata only until a cache needs more, without a break', async ({ expect }) => {
    const { kind, put } = await ownKind();
    await put('a', 1);
    const { record } = await watchThroughProxy();
    const slim = record({ kind, metadataOnly: true });
    const since = await live(slim.cache);
    await put('b', 1);
    await eventually(() => expect(slim.values()).toEqual({ a: 'no body', b: 'no body' }));
    const full = record({ kind });
    await live(full.cache);
    await put('b', 2);
    await eventually(() => expect(full.values()).toEqual({ a: 1, b: 2 }));
    expect(slim.cache.state()).toEqual({ live: true, since });
  });

  test('filters by label and by field on the server', async ({ expect }) => {
    const { kind, namespace, put, widget, record } = await watchedWidget();
    const labelled = record({ kind, labelSelector: 'shard=one' });
    const single = record({ kind, namespaces: [namespace], fieldSelector: 'metadata.name=b' });
    await Promise.all([live(labelled.cache), live(single.cache), put('b', 2)]);
    await patch(widget('a'), { metadata: { labels: { shard: 'one' } } });
    await eventually(() => expect([labelled.values(), single.values()]).toEqual([{ a: 1 }, { b: 2 }]));
    await patch(widget('a'), { metadata: { labels: { shard: 'two' } } });
    await eventually(() => expect(labelled.values()).toEqual({}));
  });

  test('confines a digest that throws to its own object and cache', async ({ expect }) => {
    const { kind, namespace, put, watches, values } = await watchedWidget();
    const fail = () => {
      throw new Error('malformed');
    };
    const digest = ({ spec }: any) => (spec.value === 'bad' ? fail() : spec.value);
    const fragile = watches.cache({ kind, digest, onRemove: fail, onState: fail });
    const since = await live(fragile);
    await put('a', 'bad');
    await put('b', 2);
    await eventually(() => expect(values()).toEqual({ a: 'bad', b: 2 }));
    expect([...fragile.items]).toEqual([[`${namespace}/b`, 2]]);
    expect(fragile.state()).toEqual({ live: true, since });
  });

  test('fills a cache while the lists of others hang', async ({ expect }) => {
    const { kind, namespace, proxy, record } = await watchedWidget();
    const hangs = ({ path }: Request) => path.includes('/namespaces/slow-');
    proxy.intercept({ before: (request) => (hangs(request) ? new Promise(() => {}) : undefined) });
    const slow = record({ kind, namespaces: ['slow-1', 'slow-2', 'slow-3', 'slow-4'] });
    await eventually(() => proxy.requests.filter(hangs).length === 4);
    await live(record({ kind, namespaces: [namespace] }).cache);
    expect(slow.cache.state()).toMatchObject({ fault: 'Starting' });
  });
});

describe.concurrent('the time since which a cache has seen everything', () => {
  test('outlasts routine reconnects, which list nothing', async ({ expect }) => {
    const { proxy, cache, since, put, values } = await watchedWidget({ timing: { lifeMs: 1000 } });
    const before = proxy.requests.length;
    await eventually(() => proxy.requests.length >= before + 3);
    await put('a', 2);
    await eventually(() => expect(values()).toEqual({ a: 2 }));
    expect(cache.state()).toEqual({ live: true, since });
    expect(proxy.requests.slice(before).filter(({ watch }) => !watch)).toEqual([]);
  });

  test('starts again after a connection is dropped in silence', async ({ expect }) => {
    const { proxy, cache, put, seen, faults } = await watchedWidget({ timing: { lifeMs: 3000, graceMs: 2000 } });
    await eventually(() => proxy.watches().length === 1 && proxy.forgetWatches());
    const droppedAt = systemClock.now();
    await put('a', 2);
    await live(cache, droppedAt);
    await eventually(() => expect(seen.at(-1)).toEqual({ name: 'a', value: 2, origin: 'list' }));
    expect(faults).toContain('Unreachable');
  });

  for (const how of ['reset', 'end'] as const) {
    test(`starts again after a cut inside an object (${how}), and the watch resumes`, async ({ expect }) => {
      const { proxy, cache, since, put, seen } = await watchedWidget();
      proxy.cutWatches(how);
      await put('a', 2);
      await live(cache, since);
      await put('a', 3);
      await eventually(() => expect(seen.map(({ value }) => value)).toEqual([1, 2, 3]));
      expect(seen.at(-1)?.origin).toBe('watch');
      expect(proxy.requests.filter(isList)).toHaveLength(1);
    });
  }

  test('starts again after 410, with a list that finds what was missed', async ({ expect }) => {
    const { proxy, cache, since, put, widget, values, removed, namespace } = await watchedWidget();
    const heal = proxy.refuse({ code: 503 });
    proxy.failWatches();
    await Promise.all([remove(widget('a')), put('b', 2)]);
    heal();
    await live(cache, since);
    expect(values()).toEqual({ b: 2 });
    expect(removed).toEqual([`${namespace}/a`]);
  });

  test('starts again after a storm of refusals, each named, and Retry-After is obeyed', async ({ expect }) => {
    const { proxy, cache, since, put, values, watches } = await watchedWidget();
    const times: number[] = [];
    let refusal: any = { code: 429, retryAfterSeconds: 1 };
    proxy.intercept({ before: () => (times.push(systemClock.now()), refusal) });
    proxy.cutWatches();
    await broken(cache, 'Throttled');
    expect(Math.min(...times.slice(1).map((time, index) => time - times[index]!))).toBeGreaterThan(990);
    refusal = { code: 500, message: 'conversion webhook for Widget failed' };
    await broken(cache, 'ConversionFailed');
    refusal = { code: 503 };
    await broken(cache, 'Unreachable');
    expect(watches.wedged()).toBe(false);
    await put('a', 2);
    refusal = undefined;
    await live(cache, since);
    await eventually(() => expect(values()).toEqual({ a: 2 }));
  });

  test('starts again after a partition', async ({ expect }) => {
    const { proxy, cache, put, values } = await watchedWidget({
      timing: { lifeMs: 2000, graceMs: 2000, reconnectMs: 4000 },
    });
    const heal = proxy.partition();
    await put('a', 2);
    await broken(cache, 'Unreachable');
    await new Promise((resolve) => setTimeout(resolve, 1000));
    heal();
    await live(cache, systemClock.now());
    await eventually(() => expect(values()).toEqual({ a: 2 }));
  });

  test('is broken for the very first caller after a freeze', async ({ expect }) => {
    let frozenMs = 0;
    const clock = { ...systemClock, now: () => systemClock.now() + frozenMs };
    const { cache, watches } = await watchedWidget({ clock });
    frozenMs = 600_000;
    expect(cache.state()).toMatchObject({ live: false });
    expect(watches.wedged()).toBe(false);
    await live(cache, clock.now());
  });
});

describe.concurrent('a kind', () => {
  test('may arrive late, go, come back and change its version', async ({ expect }) => {
    const { kind, crd, put, widget, group } = await ownKind({ install: false });
    const reports: boolean[] = [];
    const onLive = (name: string, isLive: boolean) => name === `Widget.${group}` && reports.push(isLive);
    const { record } = await watchThroughProxy({ onLive });
    const { cache, values } = record({ kind });
    const bystander = record({
      kind: { apiVersion: 'v1', kind: 'Namespace' },
      namespaces: ['ignored'],
      name: 'default',
    });
    const since = await live(bystander.cache);
    expect(await broken(cache, 'KindMissing')).toContain(`does not serve Widget in ${kind.apiVersion}`);
    expect(reports.at(-1)).toBe(false);

    await installCrd(crd);
    await put('a', 1);
    await eventually(() => expect(values()).toEqual({ a: 1 }));
    expect(reports.at(-1)).toBe(true);

    await remove(widget('a'));
    await remove(crd);
    // The server's few clean-up workers may be held for minutes by other tests' CRDs whose objects have finalizers.
    await eventually(async () => !(await find(crd)) || patch(crd, { metadata: { finalizers: null } }));
    await broken(cache, 'KindMissing');
    await installCrd(crd);
    await put('b', 2);
    await eventually(() => expect(values()).toEqual({ b: 2 }));

    const [v1] = crd['spec'].versions;
    await patch(crd, {
      spec: {
        versions: [
          { ...v1, served: false, storage: false },
          { ...v1, name: 'v2' },
        ],
      },
    });
    await broken(cache, 'KindMissing');
    const v2 = record({ kind: { ...kind, apiVersion: `${group}/v2` } });
    await eventually(() => expect(v2.values()).toEqual({ b: 2 }));
    expect(bystander.cache.state()).toEqual({ live: true, since });
    expect(bystander.values()).toEqual({ default: 'no body' });
  });

  test('is resolved again when its CRD changes under the watch', async ({ expect }) => {
    const { kind, crd, kube, cache, put, values } = await watchedWidget();
    expect(await kube.resolve(kind)).toMatchObject({ statusSubresource: true });
    await patch(crd, [{ op: 'remove', path: '/spec/versions/0/subresources' }]);
    await eventually(async () => expect(await kube.resolve(kind)).toMatchObject({ statusSubresource: false }));
    await put('a', 2);
    await live(cache);
    await eventually(() => expect(values()).toEqual({ a: 2 }));
  });

  test('is watched by namespace for someone who may not watch it everywhere', async ({ expect }) => {
    const { kind, namespace, group, put } = await ownKind();
    const rules = [rule(group, ['widgets'], ['list', 'watch'])];
    await applyAll(serviceAccount({ namespace, name: 'tenant', rules }));
    await put('a', 1);
    const { record } = await watchThroughProxy({ user: { token: await tokenOf(namespace, 'tenant') } });
    const own = record({ kind, namespaces: [namespace] });
    const foreign = record({ kind, namespaces: [namespace, 'default'] });
    const everywhere = record({ kind });
    await live(own.cache);
    expect(own.values()).toEqual({ a: 1 });
    expect(own.faults).toEqual([]);
    expect(await broken(foreign.cache, 'Forbidden')).toContain('in the namespace "default"');
    expect(await broken(everywhere.cache, 'Forbidden')).toContain('at the cluster scope');
    await applyAll(serviceAccount({ namespace, name: 'tenant', rules, clusterWide: true }));
    await Promise.all([live(foreign.cache), live(everywhere.cache)]);
  });

  test('is never asked for outside the managed namespaces', async ({ expect }) => {
    const { kind, namespace, put } = await ownKind();
    const [second, outside] = await Promise.all([createNamespace('watch'), createNamespace('watch')]);
    await Promise.all([put('a', 1), put('b', 2, second), put('c', 3, outside)]);
    const { proxy, record } = await watchThroughProxy({ managedNamespaces: [namespace, second] });
    const { cache, values } = record({ kind });
    await live(cache);
    expect(values()).toEqual({ a: 1, b: 2 });
    expect(proxy.watches()).toHaveLength(2);
    expect(proxy.requests.filter(({ path }) => path.endsWith('/v1/widgets'))).toEqual([]);
  });
});
