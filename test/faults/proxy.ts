// Stands between a client and the lab's API server, ends TLS with the server's own certificate, and misbehaves on request.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { labDir, onCleanup } from '../support/index.ts';

const UPSTREAM = 'https://10.96.0.1';
/** The lab's bridge, which pods can reach too. */
const HOST = '10.88.0.1';
const REMEMBERED_REQUESTS = 10_000;

export interface Request {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
  watch: boolean;
}

export type Match = (request: Request) => boolean;
export type Heal = () => void;

export interface Refusal {
  code: number;
  message?: string;
  retryAfterSeconds?: number;
}

/** The request waits for each hook. A refusal goes to the client in place of the server's answer. */
export interface Hooks {
  /** Before the server sees the request. */
  before?(request: Request): Refusal | void | Promise<Refusal | void>;
  /** After the server has acted, and before the client hears of it. */
  after?(request: Request, code: number): Refusal | void | Promise<Refusal | void>;
}

interface Exchange {
  request: Request;
  response: ServerResponse;
  socket: Socket;
  upstream: AbortController;
}

const everything: Match = () => true;

function statusOf({ code, message = `the proxy injected a ${code}` }: Refusal): object {
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message };
}

function refuse(response: ServerResponse, refusal: Refusal): void {
  if (refusal.retryAfterSeconds) response.setHeader('Retry-After', refusal.retryAfterSeconds);
  response.writeHead(refusal.code, { 'Content-Type': 'application/json' }).end(JSON.stringify(statusOf(refusal)));
}

export class FaultProxy {
  /** The latest requests, oldest first. */
  readonly requests: Request[] = [];
  readonly #certificate = path.join(labDir(), 'certs/apiserver.crt');
  readonly #agent = new https.Agent({ ca: readFileSync(this.#certificate), keepAlive: true, timeout: 5000 });
  readonly #folder = mkdtempSync(path.join(tmpdir(), 'fault-proxy-'));
  readonly #server: https.Server;
  readonly #hooks = new Set<Hooks>();
  readonly #open = new Set<Exchange>();
  readonly #sockets = new Set<Socket>();
  readonly #forgotten = new WeakSet<Socket>();
  #partitions = 0;
  #kubeconfigs = 0;

  /** It is closed when the test file ends. */
  static async start(): Promise<FaultProxy> {
    const proxy = new FaultProxy();
    await once(proxy.#server.listen(0, HOST), 'listening');
    onCleanup(() => proxy.close());
    return proxy;
  }

  private constructor() {
    const key = readFileSync(path.join(labDir(), 'certs/apiserver.key'));
    const options = { key, cert: readFileSync(this.#certificate), requestTimeout: 0, keepAliveTimeout: 0 };
    this.#server = https.createServer(options, (incoming, response) => void this.#serve(incoming, response));
    this.#server.on('secureConnection', (socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    });
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** The container env that sends a pod's in-cluster client through the proxy, under its own ServiceAccount. */
  get podEnv(): { name: string; value: string }[] {
    return [
      { name: 'KUBERNETES_SERVICE_HOST', value: HOST },
      { name: 'KUBERNETES_SERVICE_PORT', value: String(this.port) },
    ];
  }

  /** Writes a kubeconfig that points here, and gives its path. The user defaults to the lab's administrator. */
  kubeconfig(user?: object, clusterFields: object = {}): string {
    const [token] = readFileSync(path.join(labDir(), 'tokens.csv'), 'utf8').split(',');
    const cluster = {
      server: `https://${HOST}:${this.port}`,
      'certificate-authority': this.#certificate,
      ...clusterFields,
    };
    const config = {
      clusters: [{ name: 'proxy', cluster }],
      users: [{ name: 'user', user: user ?? { token } }],
      contexts: [{ name: 'proxy', context: { cluster: 'proxy', user: 'user' } }],
      'current-context': 'proxy',
    };
    const file = path.join(this.#folder, `kubeconfig-${this.#kubeconfigs++}`);
    writeFileSync(file, JSON.stringify(config));
    return file;
  }

  /** The watches that are open and working. */
  watches(match = everything): Request[] {
    return this.#watching(match).map(({ request }) => request);
  }

  intercept(hooks: Hooks): Heal {
    this.#hooks.add(hooks);
    return () => void this.#hooks.delete(hooks);
  }

  /** Answers new requests with an error, such as 429 or 503. Open watches go on. */
  refuse(refusal: Refusal, match = everything): Heal {
    return this.intercept({ before: (request) => (match(request) ? refusal : undefined) });
  }

  /** Drops the open watches as a load balancer does: the client is told nothing. */
  forgetWatches(match = everything): void {
    for (const { socket } of this.#watching(match)) this.#forget(socket);
  }

  /** Ends the open watches in the middle of an object, with a closed socket or with an orderly end of the body. */
  cutWatches(how: 'reset' | 'end' = 'reset', match = everything): void {
    const half = '{"type":"MODIFIED","object":{"metadata":{"name":"cut-';
    for (const { response, socket } of this.#stopWatches(match)) {
      if (how === 'end') response.end(half);
      else response.write(half, () => socket.destroy());
    }
  }

  /** Ends the open watches with an ERROR event. The default is what the server sends after a compaction. */
  failWatches(refusal: Refusal = { code: 410, message: 'too old resource version' }, match = everything): void {
    const event = `${JSON.stringify({ type: 'ERROR', object: statusOf(refusal) })}\n`;
    for (const { response } of this.#stopWatches(match)) response.end(event);
  }

  /** Nothing gets through and nothing is refused. Connections that it touched stay dead after it heals. */
  partition(): Heal {
    let healed = false;
    this.#partitions++;
    for (const socket of this.#sockets) this.#forget(socket);
    return () => {
      if (!healed) this.#partitions--;
      healed = true;
    };
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#agent.destroy();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #watching(match: Match): Exchange[] {
    return [...this.#open].filter(
      ({ request, response, upstream }) =>
        request.watch && response.headersSent && !response.writableEnded && !upstream.signal.aborted && match(request),
    );
  }

  #stopWatches(match: Match): Exchange[] {
    const exchanges = this.#watching(match);
    for (const { upstream } of exchanges) upstream.abort();
    return exchanges;
  }

  #forget(socket: Socket): void {
    this.#forgotten.add(socket);
    for (const exchange of this.#open) if (exchange.socket === socket) exchange.upstream.abort();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { socket, method = 'GET', headers } = incoming;
    if (this.#partitions > 0) this.#forget(socket);
    if (this.#forgotten.has(socket)) return void incoming.resume();
    const { pathname, searchParams: query } = new URL(incoming.url ?? '/', UPSTREAM);
    const request = { method, path: pathname, query, headers, watch: query.has('watch') };
    if (this.requests.push(request) > REMEMBERED_REQUESTS) this.requests.shift();
    const exchange = { request, response, socket, upstream: new AbortController() };
    this.#open.add(exchange);
    response.once('close', () => {
      this.#open.delete(exchange);
      if (!response.writableFinished) exchange.upstream.abort();
    });
    try {
      await this.#forward(exchange, incoming);
    } catch {
      // Unless we ended it on purpose, the server has gone, and the client should see that.
      if (!exchange.upstream.signal.aborted) socket.destroy();
    }
  }

  async #forward({ request, response, upstream: { signal } }: Exchange, incoming: IncomingMessage): Promise<void> {
    const body = await buffer(incoming);
    const early = await this.#firstRefusal((hooks) => hooks.before?.(request));
    signal.throwIfAborted();
    if (early) return refuse(response, early);

    const options = { method: request.method, headers: request.headers, agent: this.#agent, signal };
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      https.request(`${UPSTREAM}${incoming.url}`, options, resolve).on('error', reject).end(body);
    });
    const code = answer.on('error', () => {}).statusCode ?? 0;
    const whole = request.watch && code === 200 ? undefined : await buffer(answer);
    const late = await this.#firstRefusal((hooks) => hooks.after?.(request, code));
    signal.throwIfAborted();
    if (late) {
      answer.destroy();
      return refuse(response, late);
    }
    response.writeHead(code, answer.headers);
    if (!whole) await relayLines(answer, response, signal);
    response.end(whole);
  }

  async #firstRefusal(ask: (hooks: Hooks) => ReturnType<Required<Hooks>['before']>): Promise<Refusal | void> {
    for (const hooks of this.#hooks) {
      const refusal = await ask(hooks);
      if (refusal) return refusal;
    }
  }
}

/** Whole events only, so that an injected one never lands inside another. */
async function relayLines(answer: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
  response.flushHeaders();
  for await (const line of createInterface({ input: answer })) {
    signal.throwIfAborted();
    response.write(`${line}\n`);
  }
  signal.throwIfAborted();
}
