// The operator's own client and watches, run inside the test, behind a fault proxy.
import pino from 'pino';
import { connect } from '../../operator/platform/kube/client.ts';
import type { Cache, CacheOptions } from '../../operator/platform/kube/watch/cache.ts';
import type { WatchFault } from '../../operator/platform/kube/watch/faults.ts';
import { createWatches, type WatchesOptions } from '../../operator/platform/kube/watches.ts';
import { systemClock } from '../../operator/platform/runtime/clock.ts';
import { FaultProxy, type Request } from '../faults/proxy.ts';
import { crdFor, groupOf, installCrd } from './controllers-target.ts';
import { api, apply, createNamespace, eventually, onCleanup } from './index.ts';

export const silentLog = pino({ level: 'silent' });

/** A list that fills a cache, as against the one object that tells a watch where to start. */
export const isList = ({ path, watch, query }: Request) =>
  path.endsWith('/widgets') && !watch && (query.get('limit') !== '1' || query.has('continue'));

export async function tokenOf(namespace: string, account: string): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
  return (await api('POST', path, { body: { spec: {} } })).status.token;
}

/** A namespace and a kind that no other test touches. */
export async function ownKind({ install = true } = {}) {
  const namespace = await createNamespace('watch');
  const group = groupOf(namespace);
  const crd = crdFor(group, 'Widget');
  if (install) await installCrd(crd);
  const kind = { apiVersion: `${group}/v1`, kind: 'Widget' };
  const widget = (name: string, spec = {}, where = namespace) => ({
    ...kind,
    metadata: { name, namespace: where },
    spec,
  });
  const put = (name: string, value: unknown, where?: string) => apply(widget(name, { value }, where));
  return { namespace, group, crd, kind, widget, put };
}

export async function watchThroughProxy(options: Partial<WatchesOptions> & { user?: object } = {}) {
  const proxy = await FaultProxy.start();
  const kube = await connect({ kubeconfig: proxy.kubeconfig(options.user) });
  // On a busy machine a test process does freeze, which only the test of freezes wants to hear of.
  const timing = { graceMs: 20_000, freezeMs: 60_000, retryCapMs: 1000, ...options.timing };
  const watches = createWatches({
    kube,
    clock: systemClock,
    log: silentLog,
    managedNamespaces: [],
    ...options,
    timing,
  });
  onCleanup(() => watches.close());

  /** A cache of each object's spec.value, which records what it is told. */
  function record(cacheOptions: Omit<CacheOptions<any, any>, 'digest'>) {
    const seen: { name: string; value: unknown; origin: string }[] = [];
    const removed: string[] = [];
    const faults: WatchFault[] = [];
    const cache: Cache<unknown> = watches.cache({
      digest(object: any, _previous, origin) {
        const value = object.spec?.value ?? 'no body';
        seen.push({ name: object.metadata.name, value, origin });
        return value;
      },
      onRemove: (key) => removed.push(key),
      onState() {
        const state = cache.state();
        if (!state.live) faults.push(state.fault);
      },
      ...cacheOptions,
    });
    const values = () => Object.fromEntries([...cache.items].map(([key, value]) => [key.split('/').pop(), value]));
    return { cache, seen, removed, faults, values };
  }

  return { proxy, kube, watches, record };
}

/** Waits until the cache is live, and has been since later than `after`. Gives `since`. */
export function live(cache: Cache<unknown>, after = -1): Promise<number> {
  return eventually(
    () => {
      const state = cache.state();
      if (!state.live) throw new Error(`${state.fault}: ${state.message}`);
      return state.since > after && state.since;
    },
    { intervalMs: 50 },
  );
}

export function broken(cache: Cache<unknown>, fault: WatchFault): Promise<string> {
  return eventually(
    () => {
      const state = cache.state();
      if (state.live || state.fault !== fault) throw new Error(`Wanted ${fault}, but is ${JSON.stringify(state)}`);
      return state.message;
    },
    { intervalMs: 50 },
  );
}
