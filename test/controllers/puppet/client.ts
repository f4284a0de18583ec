// Just enough of a client, so that the puppet starts fast and shares no code with the operator that it tests.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { FIELD_MANAGER, type PuppetSpec } from './settings.ts';

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

export interface Resource {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace: string;
    uid: string;
    generation: number;
    resourceVersion: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string; name: string }[];
  };
  spec?: PuppetSpec;
  status?: { conditions?: Condition[]; [field: string]: unknown };
}

export class ApiError extends Error {
  code: number;
  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

const account = (file: string): string => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
const agent = new https.Agent({ keepAlive: true, ca: account('ca.crt') });
export const ownNamespace = account('namespace');

async function send(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
  const headers = {
    authorization: `Bearer ${account('token')}`,
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    'user-agent': FIELD_MANAGER,
  };
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const request = https.request({ host, port, path, method, headers, agent }).end(JSON.stringify(body));
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  // The response reports a later failure too.
  request.on('error', () => {});
  const code = response.statusCode ?? 0;
  if (code >= 300) throw new ApiError(code, ((await json(response)) as { message: string }).message);
  return response;
}

export async function call<T>(method: string, path: string, body?: unknown): Promise<T> {
  return (await json(await send(method, path, body))) as T;
}

/** Makes one expected status, such as 404, an ordinary result. */
export function tolerate(code: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.code === code) return undefined;
    throw error;
  };
}

export interface Source {
  kind: string;
  path: string;
  selector?: string | undefined;
}

type Handler = (type: string, object: Resource) => void;

async function listAndWatch({ path, selector = '' }: Source, handle: Handler): Promise<void> {
  const url = `${path}?labelSelector=${encodeURIComponent(selector)}`;
  const list = await call<{ items: Resource[]; metadata: { resourceVersion: string } }>('GET', url);
  for (const item of list.items) handle('ADDED', item);
  const input = await send('GET', `${url}&watch=1&resourceVersion=${list.metadata.resourceVersion}`);
  for await (const line of createInterface({ input })) {
    const { type, object } = JSON.parse(line);
    if (type !== 'ERROR') handle(type, object);
  }
}

export async function follow(source: Source, handle: Handler): Promise<never> {
  for (;;) {
    // Logged in client-go's words, which are what a reader of logs meets most.
    await listAndWatch(source, handle).catch((error: Error) =>
      console.error(`Failed to watch *v1.${source.kind}: failed to list *v1.${source.kind}: ${error.message}`),
    );
    await sleep(1000);
  }
}
