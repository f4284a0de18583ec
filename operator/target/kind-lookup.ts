// Which kinds the cluster serves. However many policies wait for missing kinds, they share a few requests.
import { groupOf, type KindReference } from '../api/objects.ts';
import { apiPath, type Resource } from '../api/resources.ts';
import type { Clock, Monotonic } from '../model/time.ts';
import type { Kube } from '../platform/kube/client.ts';
import { kindKey } from '../platform/kube/discovery.ts';
import { unlessMissing } from '../platform/kube/errors.ts';

interface GroupList {
  /** Each group's versions are in the order of preference. */
  groups: { name: string; versions: { groupVersion: string }[] }[];
}

interface ResourceList {
  resources?: { name: string; kind: string }[];
}

export class KindLookup {
  readonly #kube: Kube;
  readonly #clock: Clock;
  /** Kinds that were found. The client caches them, so they need no list. */
  readonly #found = new Set<string>();
  readonly #lists = new Map<string, { at: Monotonic; names: Promise<string[]> }>();

  constructor(kube: Kube, clock: Clock) {
    this.#kube = kube;
    this.#clock = clock;
  }

  /** That a kind is missing is believed for `maxAgeMs`. */
  async resolve(kind: KindReference, maxAgeMs: number): Promise<Resource | undefined> {
    const key = kindKey(kind);
    if (!this.#found.has(key) && !(await this.#isListed(kind, maxAgeMs))) return undefined;
    const resource = await this.#kube.resolve(kind);
    if (resource) this.#found.add(key);
    else this.#found.delete(key);
    return resource;
  }

  /** In the version asked for, or else in the one that the server prefers. */
  async resolveAnyVersion({ apiVersion, kind }: KindReference, maxAgeMs: number): Promise<Resource | undefined> {
    const named = await this.resolve({ apiVersion, kind }, maxAgeMs);
    if (named) return named;
    for (const other of await this.#apiVersions(maxAgeMs)) {
      if (groupOf(other) !== groupOf(apiVersion)) continue;
      const resource = await this.resolve({ apiVersion: other, kind }, maxAgeMs);
      if (resource) return resource;
    }
    return undefined;
  }

  async #isListed({ apiVersion, kind }: KindReference, maxAgeMs: number): Promise<boolean> {
    if (!(await this.#apiVersions(maxAgeMs)).includes(apiVersion)) return false;
    const kinds = await this.#list<ResourceList>(apiPath(apiVersion), maxAgeMs, (list) =>
      (list?.resources ?? []).filter(({ name }) => !name.includes('/')).map((resource) => resource.kind),
    );
    return kinds.includes(kind);
  }

  #apiVersions(maxAgeMs: number): Promise<string[]> {
    return this.#list<GroupList>('/apis', maxAgeMs, (list) => [
      'v1',
      ...(list?.groups ?? []).flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)),
    ]);
  }

  #list<T>(path: string, maxAgeMs: number, namesIn: (list: T | undefined) => string[]): Promise<string[]> {
    const now = this.#clock.now();
    const known = this.#lists.get(path);
    if (known && now - known.at < maxAgeMs) return known.names;
    const names = unlessMissing(this.#kube.request<T>('GET', path)).then(namesIn);
    this.#lists.set(path, { at: now, names });
    names.catch(() => this.#lists.delete(path));
    return names;
  }
}
