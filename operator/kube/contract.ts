import type { Readable } from 'node:stream';
import type { KindReference, KubeObject } from '../api/objects.ts';

export interface Resource extends KindReference {
  plural: string;
  namespaced: boolean;
  /** Whether status is a subresource. Without one, status writes raise the generation. */
  statusSubresource?: boolean;
}

export interface ObjectName {
  namespace?: string;
  name: string;
}

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** False: a 429 is thrown at once instead of being waited out. */
  patient?: boolean;
}

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  /** Objects in the first page. Later pages are sized by their bytes. */
  limit?: number;
  /** For each page. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Page<T> {
  items: T[];
  /** The same for every page of one list. */
  resourceVersion: string;
}

export interface PatchOptions {
  /** Default: merge. `apply` forces conflicts. */
  type?: 'merge' | 'json' | 'strategic' | 'apply';
  subresource?: string;
}

/** Every request has a deadline. A refusal throws ApiError. Writes are never retried unless the server said 401 or 429. */
export interface Kube {
  /** The namespace of the kubeconfig context or of our own pod. */
  readonly namespace: string;
  request<T>(method: string, path: string, options?: RequestOptions): Promise<T>;
  /** A GET of plain text, such as logs, cut at `maxBytes`. */
  text(path: string, maxBytes: number, options?: RequestOptions): Promise<string>;
  /** A GET whose body stays open. The deadline covers only the headers. */
  stream(path: string, options?: RequestOptions): Promise<Readable>;
  /** Undefined while the server does not serve the kind. Found resources are cached. */
  resolve(kind: KindReference): Promise<Resource | undefined>;
  /** Makes the next `resolve` ask the server again. */
  forget(kind: KindReference): void;
  /** Undefined on 404. */
  get<T extends KubeObject = KubeObject>(resource: Resource, name: ObjectName): Promise<T | undefined>;
  /** Pages of about 256 KiB, or of one object if it is larger. Every item carries its apiVersion and kind. */
  pages<T extends KubeObject = KubeObject>(resource: Resource, options?: ListOptions): AsyncIterable<Page<T>>;
  /** The items of `pages`. */
  list<T extends KubeObject = KubeObject>(resource: Resource, options?: ListOptions): AsyncIterable<T>;
  create<T extends KubeObject = KubeObject>(resource: Resource, object: object, namespace?: string): Promise<T>;
  replace<T extends KubeObject = KubeObject>(resource: Resource, object: T): Promise<T>;
  patch<T extends KubeObject = KubeObject>(
    resource: Resource,
    name: ObjectName,
    patch: unknown,
    options?: PatchOptions,
  ): Promise<T>;
  /** Succeeds if the object is already gone. With `uid`, spares a successor of the same name. */
  delete(resource: Resource, name: ObjectName, uid?: string): Promise<void>;
  /** The same client, whose writes throw once `mayWrite` is false. It is asked just before each is sent. */
  fenced(mayWrite: () => boolean): Kube;
}

export type WatchFault = 'Starting' | 'KindMissing' | 'Forbidden' | 'ConversionFailed' | 'Throttled' | 'Unreachable';

/** `since` is the Clock.now() from which the view has been unbroken. A routine reconnect does not break it. */
export type WatchState = { live: true; since: number } | { live: false; fault: WatchFault; message: string };

export interface CacheOptions<T extends KubeObject, D> {
  kind: KindReference;
  /** Default: every namespace that the operator manages. Ignored for a cluster-scoped kind. */
  namespaces?: readonly string[];
  /** Only the object of this name. Lets many caches of one kind cost nothing for each other's events. */
  name?: string;
  /** Filters on the server, with a watch of its own. Meant for our own objects. */
  labelSelector?: string;
  /** The same, for fields. `metadata.name=X` also works under a rule with `resourceNames`, which `name` does not. */
  fieldSelector?: string;
  /** This cache needs only metadata. The shared watch asks for more once any cache needs it. */
  metadataOnly?: boolean;
  /**
   * What to keep of an object; undefined keeps nothing. It may return `previous`, changed in place, and must not
   * change `object`. `origin` is 'list' for a list and for events replayed after a break, which say nothing about how
   * often the object is written; `previous` may then belong to an earlier object of that name, so compare the uid.
   * If it throws, the object is dropped.
   */
  digest(object: T, previous: D | undefined, origin: 'list' | 'watch'): D | undefined;
  /** The object was deleted, or its digest dropped. */
  onRemove?(key: string, previous: D): void;
  /** The state changed. */
  onState?(): void;
}

export interface Cache<D> {
  /** By `objectKey`. */
  readonly items: ReadonlyMap<string, D>;
  state(): WatchState;
  close(): void;
}

/** One watch per kind and scope, shared by every cache. The watch itself keeps no objects. */
export interface Watches {
  cache<T extends KubeObject, D>(options: CacheOptions<T, D>): Cache<D>;
  /** Whether some watch loop has stopped running. An absent API server does not count. */
  wedged(): boolean;
  close(): void;
}

export interface AccessRequest {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  /** Default: all namespaces. */
  namespace?: string;
  name?: string;
}

export interface ServiceAccountName {
  namespace: string;
  name: string;
}
