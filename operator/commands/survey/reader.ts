import { pino } from 'pino';
import type { KubeObject } from '../../api/objects.ts';
import { NAMESPACES, resourcePath, type Resource } from '../../api/resources.ts';
import { mirrorExpression } from '../../duties/stall/rules/mirror.ts';
import { resourceName } from '../../model/grants.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { errorMessage, hasCode, ignoring } from '../../platform/kube/errors.ts';
import type { ListOptions } from '../../platform/kube/pages.ts';
import { createWatches, type Watches } from '../../platform/kube/watches.ts';
import { systemClock } from '../../platform/runtime/clock.ts';
import { KindPreviews, readPreview } from '../../target/discovery/previews.ts';
import { warn } from '../output.ts';
import { plain } from '../text.ts';

/** Watches for a command that reports their faults itself. */
export function quietWatches(kube: Kube): Watches {
  return createWatches({ kube, clock: systemClock, log: pino({ enabled: false }), managedNamespaces: [] });
}

/** Reads the cluster with a person's own rights, and notes what those did not reach. */
export class ClusterReader {
  readonly kube: Kube;
  /** Where to look when the whole cluster is out of reach. */
  readonly home: string;
  readonly gaps = new Set<string>();
  readonly previews: KindPreviews;

  constructor(kube: Kube, home = kube.namespace) {
    this.kube = kube;
    this.home = home;
    this.previews = new KindPreviews({
      fallback: [home],
      read: (resource, namespace) =>
        this.attempt(`${resourceName(resource)} in ${namespace ?? 'all namespaces'}`, () =>
          readPreview(kube, resource, namespace, mirrorExpression),
        ),
    });
  }

  /** Throws if there is no cluster or no such namespace, either of which would look like a cluster without faults. */
  async check(name: string | undefined): Promise<void> {
    if (name) await this.kube.request('GET', resourcePath(NAMESPACES, { name })).catch(ignoring(403));
    else await this.kube.request('GET', '/api');
  }

  warnOfGaps(): void {
    for (const gap of this.gaps) warn(plain(`could not see ${gap}`));
  }

  /** Undefined if it failed. `what` completes "could not see ...". */
  async attempt<T>(what: string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.gaps.add(`${what}: ${hasCode(error, 403) ? 'forbidden' : errorMessage(error)}`);
      return undefined;
    }
  }

  /** What `keep` makes of each object. If the whole cluster is forbidden, it settles for the home namespace. */
  async collect<T extends KubeObject, D = T>(
    resource: Resource,
    keep: (object: T) => D | undefined,
    options: ListOptions = {},
  ): Promise<D[]> {
    const read = async (namespace: string | undefined): Promise<D[]> => {
      const kept: D[] = [];
      for await (const object of this.kube.list<T>(resource, { ...options, namespace })) {
        const digest = keep(object);
        if (digest !== undefined) kept.push(digest);
      }
      return kept;
    };
    const name = resourceName(resource);
    const within = (namespace: string): Promise<D[] | undefined> =>
      this.attempt(`${name} in ${namespace}`, () => read(namespace));
    if (!resource.namespaced) return (await this.attempt(name, () => read(undefined))) ?? [];
    if (options.namespace) return (await within(options.namespace)) ?? [];
    return (await this.attempt(`${name} in all namespaces`, () => read(undefined))) ?? (await within(this.home)) ?? [];
  }
}
