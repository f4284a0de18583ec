// A proxy to the API server that can hold back a client's open watches. Their connections stay up and all other
// requests go through, so the client's Lease still renews. On port 8080:
//   POST /ADDRESS/[RESOURCE]   holds the watches that the pod at this address has open
//   GET /ADDRESS/              gives the number of held watches that it still waits on
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { Readable, Writable } from 'node:stream';
import tls from 'node:tls';

interface Watch {
  client: string | undefined;
  url: string;
  held: boolean;
}

const identity = { cert: readFileSync('/tls/cert'), key: readFileSync('/tls/key') };
const upstream = { host: process.env['KUBERNETES_SERVICE_HOST'], port: 443, ca: identity.cert };
const agent = new https.Agent({ keepAlive: true });
const watches = new Set<Watch>();

/** Passes on the server's side of an exchange. Of a held watch the client gets nothing, not even its end. */
function relay(request: http.IncomingMessage, from: Readable, to: Writable): void {
  const watch = { client: request.socket.remoteAddress, url: request.url ?? '', held: false };
  if (/[?&]watch=(true|1)/.test(watch.url)) watches.add(watch);
  from.on('data', (chunk) => watch.held || to.write(chunk));
  from.on('end', () => watch.held || to.end());
  from.on('error', () => watch.held || to.destroy());
  to.on('close', () => {
    watches.delete(watch);
    from.destroy();
  });
}

function forward(request: http.IncomingMessage, response: http.ServerResponse): void {
  const { method, url: path, headers } = request;
  const outgoing = https.request({ ...upstream, agent, method, path, headers }, (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    relay(request, answer, response);
  });
  request.pipe(outgoing).on('error', () => response.headersSent || response.destroy());
}

/** fabric8 watches over WebSocket. */
function tunnel(request: http.IncomingMessage, client: tls.TLSSocket, head: Buffer): void {
  const server = tls.connect(upstream);
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  server.write(`${request.method} ${request.url} HTTP/1.1\r\n${headers.join('')}\r\n`);
  server.write(head);
  client.on('data', (chunk) => server.writable && server.write(chunk));
  client.on('end', () => client.destroy()).on('error', () => client.destroy());
  relay(request, server, client);
}

function control(request: http.IncomingMessage, response: http.ServerResponse): void {
  const [, address, resource] = (request.url ?? '').split('/');
  const own = [...watches].filter(
    ({ client, url }) => client === address && (!resource || url.includes(`/${resource}?`)),
  );
  if (request.method === 'POST') for (const watch of own) watch.held = true;
  response.end(String(own.filter(({ held }) => held).length));
}

https
  .createServer({ ...identity, keepAliveTimeout: 0 }, forward)
  .on('upgrade', tunnel)
  .listen(443, '0.0.0.0');
http.createServer(control).listen(8080, '0.0.0.0');
