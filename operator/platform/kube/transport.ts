import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https, { type RequestOptions as HttpOptions } from 'node:https';
import { TLSSocket } from 'node:tls';
import { FIELD_MANAGER } from '../../api/names.ts';
import { readBody } from '../read-body.ts';
import { sleep } from '../runtime/sleep.ts';
import type { Credentials } from './connection/credentials.ts';
import { ApiError, errorMessage, hasCode, retryAfterMs, type Status } from './errors.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
/** Small, so that a paused watch leaves its events with the kernel instead of waking us for each. */
const BUFFER_BYTES = 512;
const MAX_ATTEMPTS = 4;
const MAX_ERROR_BYTES = 64 * 1024;
const MAX_QUOTED_CHARACTERS = 300;

export interface Call extends RequestOptions {
  method: string;
  path: string;
  /** Throws if the request must not leave. */
  beforeSend?: (() => void) | undefined;
}

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** False: overload is thrown at once instead of being waited out. */
  patient?: boolean;
}

/** The connection failed, so the server may or may not have seen the request. */
export class ConnectionError extends Error {
  /** The server had closed a pooled connection just as we reused it. */
  stale = false;
  /** The handshake failed, as it does once the cluster's CA or our certificate has been replaced. */
  untrusted = false;
}

/** A proxy in front of the API server answers with text of its own instead of a Status. */
function parseStatus(text: string): Partial<Status> {
  try {
    const status = JSON.parse(text) as Partial<Status> & { kind?: string };
    if (status.kind === 'Status') return status;
  } catch {}
  return { message: text.trim().slice(0, MAX_QUOTED_CHARACTERS) };
}

async function refusal(response: IncomingMessage): Promise<ApiError> {
  const status = parseStatus((await readBody(response, MAX_ERROR_BYTES)).bytes.toString());
  const retryAfterSeconds = Number(response.headers['retry-after']);
  const details = retryAfterSeconds > 0 ? { ...status.details, retryAfterSeconds } : status.details;
  return new ApiError({ ...status, code: response.statusCode ?? 0, details });
}

/** A disruption budget also refuses with 429, but that is an answer and not overload. */
function isOverload(error: unknown): boolean {
  if (!hasCode(error, 429)) return hasCode(error, 503) && retryAfterMs(error) > 0;
  return !(error as ApiError).details?.causes?.some((cause) => cause.reason === 'DisruptionBudget');
}

function target(server: URL, { path, query = {} }: Call): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
  const separator = path.includes('?') ? '&' : '?';
  return server.pathname.replace(/\/$/, '') + path + (search && separator + search);
}

function ignore(): void {}

function whenConnected(request: ClientRequest, proceed: () => void): void {
  request.once('socket', (socket) => {
    if (socket instanceof TLSSocket && !request.reusedSocket) socket.once('secureConnect', proceed);
    else proceed();
  });
}

function rejectOnAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** HTTP/1.1, so that each watch has a connection of its own and a dead one takes nothing else with it. */
export class Transport {
  readonly #credentials: Credentials;

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  /** One deadline and the caller's signal cover the credentials, every attempt and `consume`. */
  async send<T>(call: Call, consume: (response: IncomingMessage) => T | Promise<T>): Promise<T> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, signal } = call;
    signal?.throwIfAborted();
    const deadline = performance.now() + timeoutMs;
    const stop = new AbortController();
    const abort = (): void => stop.abort(signal?.reason);
    const timer = setTimeout(() => {
      this.#credentials.dropIdleConnections();
      const { server, loggingIn } = this.#credentials;
      const silent = loggingIn ? 'the credential plugin did not finish for' : `${server.origin} did not answer`;
      stop.abort(new Error(`${silent} ${call.method} ${call.path} within ${timeoutMs / 1000}s`));
    }, timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      return await consume(await this.#sendWithRetries(call, stop.signal, deadline));
    } catch (error) {
      throw stop.signal.aborted ? stop.signal.reason : error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  async #sendWithRetries(call: Call, signal: AbortSignal, deadline: number): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      const identity = await rejectOnAbort(this.#credentials.requestOptions(), signal);
      try {
        const response = await this.#sendOnce(call, identity, signal);
        if ((response.statusCode ?? 0) < 300) return response;
        throw await refusal(response);
      } catch (error) {
        const wait = signal.aborted ? undefined : this.#recover(error, call, identity, attempt);
        if (wait === undefined || attempt === MAX_ATTEMPTS || performance.now() + wait >= deadline) throw error;
        await sleep(wait, signal);
      }
    }
  }

  /** How long to wait before sending again, if that is safe and may help. */
  #recover(error: unknown, call: Call, identity: HttpOptions, attempt: number): number | undefined {
    if (error instanceof ConnectionError) {
      this.#credentials.dropIdleConnections();
      if (error.untrusted) this.#credentials.renew(identity);
      return error.stale && call.method === 'GET' ? 0 : undefined;
    }
    // Through the proxy subresource, a refusal is usually the pod's own.
    if (/\/pods\/[^/]+\/proxy/.test(call.path)) return undefined;
    if (hasCode(error, 401) && attempt === 1) {
      this.#credentials.renew(identity);
      return 0;
    }
    if (!isOverload(error) || call.patient === false) return undefined;
    return (retryAfterMs(error) || 1000) * (1 + Math.random() / 4);
  }

  #sendOnce(call: Call, identity: HttpOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const { server } = this.#credentials;
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers = {
      'User-Agent': FIELD_MANAGER,
      Accept: 'application/json',
      ...(body && { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(body) }),
      ...identity.headers,
      ...call.headers,
    };
    const options = {
      ...identity,
      method: call.method,
      path: target(server, call),
      headers,
      signal,
      highWaterMark: BUFFER_BYTES,
    };
    return new Promise((resolve, reject) => {
      const request = (server.protocol === 'http:' ? http : https).request(server, options, resolve);
      // A caller may destroy a body with an error when nobody reads it, and Node passes that error on to a socket that
      // it has already let go of. Whoever does read still hears of it.
      request.once('response', (response) => response.on('error', ignore));
      request.once('socket', (socket) => socket.off('error', ignore).on('error', ignore));
      request.on('error', (cause: NodeJS.ErrnoException) => {
        const error = new ConnectionError(`cannot reach ${server.origin}: ${errorMessage(cause)}`);
        error.stale = request.reusedSocket && cause.code === 'ECONNRESET';
        error.untrusted = /CERT|SIGNATURE/.test(cause.code ?? '');
        reject(error);
      });
      // Connecting can take any time, so the fence is asked only after it.
      whenConnected(request, () => {
        try {
          call.beforeSend?.();
          request.end(body);
        } catch (error) {
          reject(error);
          request.destroy();
        }
      });
    });
  }
}
