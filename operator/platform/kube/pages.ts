import { addAbortSignal, pipeline, Transform, type Readable } from 'node:stream';
import type { KubeObject } from '../../api/objects.ts';
import { resourcePath, type Resource } from '../../api/resources.ts';
import { readBody } from '../read-body.ts';
import { ApiError } from './errors.ts';
import { ListParser, MAX_OBJECT_BYTES, type ListMeta } from './list-parser.ts';
import type { Call, Transport } from './transport.ts';

const FIRST_PAGE_OBJECTS = 16;
const MAX_PAGE_OBJECTS = 1000;
/** A larger page that is held whole outlives the young generation of the heap. A streamed one weighs only on the server. */
const PAGE_BYTES = { whole: 256 * 1024, streamed: 4 * 1024 * 1024 };
/** A list with more objects than this after its first page is worth reading in one stream. */
const LONG_LIST_OBJECTS = 1000;
/** A streamed answer is handed on in parts of this size. */
const PART_BYTES = 64 * 1024;
/** The API server gives up after 60 s, and its own error says more than ours. */
const PAGE_TIMEOUT_MS = 65_000;

interface List<T> {
  metadata: Partial<ListMeta>;
  items: T[] | null;
}

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  /** Objects in the first page. Later pages are sized by their bytes. */
  limit?: number;
  /**
   * `Pages` hands on objects while an answer still arrives, so take them quickly: the server allows 60 s for each.
   * `List` also asks for a long list in one answer, from the server's cache.
   */
  stream?: 'Pages' | 'List';
  /** For each page. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Page<T> {
  items: T[];
  /** The last page has the list's version. An earlier one may have an older version, if the list is streamed. */
  resourceVersion: string;
  /** The server is still sending the answer that this is a part of. */
  midway: boolean;
}

/** Asks for metadata only. A server that cannot do that sends whole objects. */
export function acceptMetadata(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): Record<string, string> {
  return { Accept: `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` };
}

/** Items of built-in lists name no kind, and metadata-only objects name the wrong one. */
export function stampKind(object: KubeObject, { apiVersion, kind }: Resource): void {
  object.apiVersion = apiVersion;
  object.kind = kind;
}

/** Gives the list's metadata, and the mean size of its objects. */
async function* readParts<T extends KubeObject>(
  body: Readable,
  resource: Resource,
  notOlderThan: string,
): AsyncGenerator<Page<T>, { metadata: ListMeta; objectBytes: number }> {
  const timer = setTimeout(
    () => body.destroy(new Error(`the list of ${resource.plural} did not end`)),
    PAGE_TIMEOUT_MS,
  );
  const parser = new ListParser<T>();
  const total = { objects: 0, bytes: 0 };
  const items: T[] = [];
  let handedOnAt = 0;
  const part = (resourceVersion: string, midway: boolean): Page<T> => {
    total.objects += items.length;
    handedOnAt = total.bytes;
    return pageOf(items.splice(0), resource, resourceVersion, midway);
  };
  // The server sends small chunks, and iterating over the body itself would pause the socket after each.
  const parts = new Transform({
    readableObjectMode: true,
    readableHighWaterMark: 1,
    transform(chunk: Buffer, _encoding, done): void {
      try {
        parser.push(chunk, items);
      } catch (error) {
        return done(error as Error);
      }
      total.bytes += chunk.length;
      done(null, total.bytes - handedOnAt < PART_BYTES ? undefined : part(notOlderThan, true));
    },
  });
  try {
    yield* pipeline(body, parts, () => {}) as AsyncIterable<Page<T>>;
    const metadata = parser.end();
    yield part(metadata.resourceVersion, false);
    return { metadata, objectBytes: total.bytes / total.objects };
  } finally {
    clearTimeout(timer);
  }
}

function pageOf<T extends KubeObject>(
  items: T[],
  resource: Resource,
  resourceVersion: string,
  midway = false,
): Page<T> {
  for (const item of items) stampKind(item, resource);
  return { items, resourceVersion, midway };
}

export async function* readPages<T extends KubeObject>(
  transport: Transport,
  resource: Resource,
  options: ListOptions,
): AsyncGenerator<Page<T>> {
  const { namespace, labelSelector, fieldSelector, metadataOnly, stream, signal } = options;
  const path = resourcePath(resource, { namespace });
  const headers = metadataOnly ? acceptMetadata('PartialObjectMetadataList') : {};
  const request = { method: 'GET', path, headers, signal, timeoutMs: options.timeoutMs ?? PAGE_TIMEOUT_MS };
  const get = (query: Call['query']): Call => ({ ...request, query: { labelSelector, fieldSelector, ...query } });
  const open = (call: Call): Promise<Readable> =>
    transport.send(call, (body) => (signal ? addAbortSignal(signal, body) : body));
  let limit = options.limit ?? FIRST_PAGE_OBJECTS;
  let token: string | undefined;

  /** `objectBytes` is infinite after an empty page, which a selector can cause. */
  function fitLimit(objectBytes: number): void {
    const objects = Math.floor(PAGE_BYTES[stream ? 'streamed' : 'whole'] / objectBytes);
    limit = objectBytes === Infinity ? MAX_PAGE_OBJECTS : Math.max(1, Math.min(MAX_PAGE_OBJECTS, objects));
  }

  /** A page that is too long is asked for again in smaller parts. The bytes do not outlive this call. */
  async function readWhole(): Promise<List<T>> {
    const call = get({ limit, continue: token });
    const { bytes, whole } = await transport.send(call, (response) => readBody(response, MAX_OBJECT_BYTES));
    if (!whole) {
      if (limit === 1) throw new Error(`${path} sent over ${MAX_OBJECT_BYTES} bytes for one object`);
      limit = Math.ceil(limit / 4);
      return readWhole();
    }
    const list = JSON.parse(bytes.toString()) as List<T>;
    fitLimit(bytes.length / (list.items?.length ?? 0));
    return list;
  }

  /** Undefined if the server refuses, as it does when an old etcd has not told its cache that nothing has changed. */
  async function openCached(resourceVersion: string): Promise<Readable | undefined> {
    try {
      return await open({ ...get({ resourceVersion, resourceVersionMatch: 'NotOlderThan' }), patient: false });
    } catch (error) {
      if (error instanceof ApiError) return undefined;
      throw error;
    }
  }

  let version = '';
  do {
    if (stream && token) {
      const read = yield* readParts<T>(await open(get({ limit, continue: token })), resource, version);
      fitLimit(read.objectBytes);
      token = read.metadata.continue;
      continue;
    }
    const { metadata, items } = await readWhole();
    version = metadata.resourceVersion ?? '';
    token = metadata.continue;
    // The first page gives the present version, which the cache must have reached.
    const body =
      stream === 'List' && (metadata.remainingItemCount ?? 0) > LONG_LIST_OBJECTS && (await openCached(version));
    if (body) return void (yield* readParts<T>(body, resource, version));
    yield pageOf(items ?? [], resource, version);
  } while (token);
}
