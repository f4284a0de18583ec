// Plain requests as the lab's administrator. Tests poll a lot, and a kubectl process per poll would starve the cluster.
import { AsyncLocalStorage } from 'node:async_hooks';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { labDir } from './process.ts';

export interface ApiOptions {
  body?: unknown;
  contentType?: string;
  headers?: Record<string, string>;
  /** Gives the body as text even if it is JSON, as for a watch, which sends one document a line. */
  raw?: boolean;
}

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The namespaces that the running test has asked about, which are the ones to describe if it fails. */
export const namespacesInUse = new AsyncLocalStorage<Set<string>>();

let connection: { agent: https.Agent; token: string } | undefined;

function connect(): { agent: https.Agent; token: string } {
  const ca = readFileSync(path.join(labDir(), 'certs/apiserver.crt'));
  const [token = ''] = readFileSync(path.join(labDir(), 'tokens.csv'), 'utf8').split(',');
  return { agent: new https.Agent({ ca, keepAlive: true, timeout: 30_000 }), token };
}

/** Gives the parsed body if it is JSON, or else its text. */
export async function api(method: string, url: string, options: ApiOptions = {}): Promise<any> {
  const { agent, token } = (connection ??= connect());
  const namespace = /\/namespaces\/([^/?]+)/.exec(url)?.[1];
  if (namespace) namespacesInUse.getStore()?.add(namespace);
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': options.contentType ?? 'application/json',
    'user-agent': 'lab',
    ...options.headers,
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    https
      .request(`https://10.96.0.1${url}`, { method, agent, headers, signal: AbortSignal.timeout(90_000) }, resolve)
      .on('error', reject)
      .end(options.body === undefined ? undefined : JSON.stringify(options.body));
  });
  const body = await text(response);
  const result = body && !options.raw && response.headers['content-type']?.includes('json') ? JSON.parse(body) : body;
  const status = response.statusCode ?? 0;
  if (status >= 400) throw new ApiError(status, `${method} ${url}: ${status} ${result.message ?? body}`);
  return result;
}
