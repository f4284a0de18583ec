import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { objectKey } from '../../operator/api/objects.ts';
import { systemClock } from '../../operator/platform/runtime/clock.ts';
import { Population } from '../bench/population.ts';
import type { Request } from '../faults/proxy.ts';
import { create, createNamespace, eventually } from '../support/index.ts';
import { isList, live, ownKind, watchThroughProxy } from '../support/watching.ts';

describe.concurrent('lists', () => {
  test('lists once for caches that trickle in behind a crowd', async ({ expect }) => {
    const { kind } = await ownKind();
    const { proxy, record } = await watchThroughProxy();
    const release = Promise.withResolvers<void>();
    proxy.intercept({ before: (request) => (isList(request) ? release.promise : undefined) });
    const open = (index: number) => record({ kind, namespaces: [`n${index}`] }).cache;
    const caches = Array.from({ length: 6 }, (_, index) => open(index));
    await eventually(() => proxy.requests.filter(isList).length === 6);
    while (caches.length < 46) caches.push(await sleep(15).then(() => open(caches.length)));
    release.resolve();
    await Promise.all(caches.map((cache) => live(cache)));
    expect(proxy.requests.filter(isList)).toHaveLength(7);
  });

  test.for([
    [504, 1],
    [500, 40],
  ])('tries a list for 40 namespaces that got a %i again as %i', async ([code, lists], { expect }) => {
    const { kind } = await ownKind();
    const { proxy, record } = await watchThroughProxy();
    proxy.intercept({
      before: (request) => (request === proxy.requests.find(isList) ? { code } : undefined),
    });
    const caches = Array.from({ length: 40 }, (_, index) => record({ kind, namespaces: [`n${index}`] }).cache);
    await Promise.all(caches.map((cache) => live(cache)));
    expect(proxy.requests.filter(isList)).toHaveLength(1 + lists);
  });

  test('reads large objects in small pages', async ({ expect }) => {
    const { kind, widget } = await ownKind();
    const padding = 'x'.repeat(500_000);
    for (let index = 0; index < 20; index++) await create(widget(`w${index}`, { padding }));
    const { kube } = await watchThroughProxy();
    const pages = await Array.fromAsync(kube.pages((await kube.resolve(kind))!), ({ items }) => items.length);
    expect(pages).toEqual([16, ...Array(4).fill(1)]);
  });
});

describe.concurrent('a long list', () => {
  const OBJECTS = 1200;
  const isStream = ({ query }: Request) => query.has('resourceVersionMatch');

  async function populated(options?: Parameters<typeof watchThroughProxy>[0]) {
    const [namespace, population] = await Promise.all([createNamespace('watch'), Population.install('tiny')]);
    await population.add([namespace], OBJECTS);
    const { proxy, kube, watches } = await watchThroughProxy(options);
    const digest = ({ metadata }: any) => metadata.generation;
    const paged = () => proxy.requests.some(({ query }) => query.has('continue'));
    return { population, proxy, kube, paged, open: () => watches.cache({ kind: population.kind, digest }) };
  }

  test("comes in one stream from the server's cache, and loses no change that races with it", async ({ expect }) => {
    const { population, proxy, paged, open } = await populated();
    const [early, late] = population.objects;
    proxy.intercept({
      // This also tells the cache of an old etcd how far the cluster has come.
      before: async (request) => void (isStream(request) && (await population.change(early))),
      after: async (request) => void (isStream(request) && (await population.change(late))),
    });
    const cache = open();
    await live(cache);
    expect([cache.items.size, cache.items.get(objectKey(early)), paged()]).toEqual([OBJECTS, 2, false]);
    await eventually(() => cache.items.get(objectKey(late)) === 2);
  });

  test('is read once for a cache that joins just after it has begun', async ({ expect }) => {
    const start = systemClock.now();
    const { population, proxy, open } = await populated({ clock: { ...systemClock, now: () => start } });
    const release = Promise.withResolvers<void>();
    const firstPages = () => proxy.requests.filter(({ query }) => query.get('limit') === '16').length;
    proxy.intercept({ before: ({ query }) => (query.get('limit') === '16' ? release.promise : undefined) });
    const first = open();
    await eventually(() => firstPages() === 1);
    const second = open();
    await eventually(() => firstPages() === 2);
    proxy.intercept({
      before: async (request) => void (isStream(request) && (await population.change(population.objects[0]))),
    });
    release.resolve();
    await Promise.all([live(first), live(second)]);
    expect([first.items.size, second.items.size, proxy.requests.filter(isStream).length]).toEqual([
      OBJECTS,
      OBJECTS,
      1,
    ]);
  });

  test("comes in pages if the server's cache is behind", async ({ expect }) => {
    const { proxy, paged, open } = await populated();
    proxy.refuse({ code: 504, message: 'Too large resource version', retryAfterSeconds: 1 }, isStream);
    const cache = open();
    await live(cache);
    expect([cache.items.size, paged()]).toEqual([OBJECTS, true]);
  });

  test('is handed on in parts while a page still arrives', async ({ expect }) => {
    const { population, kube } = await populated();
    const resource = (await kube.resolve(population.kind))!;
    const parts = await Array.fromAsync(kube.pages(resource, { stream: 'Pages' }));
    const names = parts.flatMap(({ items }) => items.map(({ metadata }) => metadata.name));
    expect(names).toEqual(population.objects.map(({ name }) => name).sort());
    expect(parts.filter(({ midway }) => !midway)).toHaveLength(3);
    expect(Math.max(...parts.map(({ items }) => items.length))).toBeLessThan(500);
    expect(new Set(parts.map(({ resourceVersion }) => resourceVersion)).size).toBe(1);
  });

  test('comes in pages after a stream that was not a whole list', async ({ expect }) => {
    const { proxy, paged, open } = await populated();
    proxy.refuse({ code: 200 }, isStream);
    const cache = open();
    await live(cache);
    expect([cache.items.size, paged()]).toEqual([OBJECTS, true]);
  });
});
