import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Metrics } from './metrics.ts';

export interface HealthOptions {
  /** 0 takes a free port. */
  port: number;
  metrics: Metrics;
  live(): boolean;
  ready(): boolean;
}

export interface HealthServer {
  port: number;
  close(): void;
}

function reply(response: ServerResponse, status: number, body: string, contentType = 'text/plain'): void {
  response.writeHead(status, { 'content-type': contentType }).end(body);
}

async function answer(path: string | undefined, response: ServerResponse, options: HealthOptions): Promise<void> {
  const { registry } = options.metrics;
  if (path === '/metrics') return reply(response, 200, await registry.metrics(), registry.contentType);
  if (path !== '/healthz' && path !== '/readyz') return reply(response, 404, 'try /healthz, /readyz or /metrics\n');
  const passes = path === '/healthz' ? options.live() : options.ready();
  reply(response, passes ? 200 : 503, passes ? 'ok\n' : 'failing\n');
}

/** Serves /healthz, /readyz and /metrics. Rejects if the port is taken. */
export async function serveHealth(options: HealthOptions): Promise<HealthServer> {
  const server = createServer({ requestTimeout: 10_000 }, (request, response) => {
    answer(request.url?.split('?')[0], response, options).catch(() => reply(response, 500, 'failing\n'));
  });
  await once(server.listen(options.port), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
