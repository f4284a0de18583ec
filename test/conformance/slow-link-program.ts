// A slow link to the API server: Secrets pass at 2 MB/s, and the server itself ends each list after 10 s.
// It speaks HTTP/2 on both sides, so the client sees the stream error that it would see without it.
import { readFileSync } from 'node:fs';
import http2 from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';

const BYTES_PER_MS = 2000;
const identity = { cert: readFileSync('/tls/cert'), key: readFileSync('/tls/key') };
const server = `https://${process.env['KUBERNETES_SERVICE_HOST']}`;

async function copy(from: http2.ClientHttp2Stream, to: http2.ServerHttp2Stream, isSlow: boolean): Promise<void> {
  let freeAt = 0;
  for await (const chunk of from) {
    to.write(chunk);
    if (!isSlow) continue;
    // Timers run late, so up to a tenth of a second is made up for.
    freeAt = Math.max(freeAt, performance.now() - 100) + chunk.length / BYTES_PER_MS;
    if (freeAt > performance.now()) await sleep(freeAt - performance.now());
  }
  if (from.rstCode) throw new Error('The server reset the stream');
}

function forward(client: http2.ServerHttp2Stream, headers: http2.IncomingHttpHeaders): void {
  const asked = headers[':path'] ?? '';
  const path = /[?&]limit=/.test(asked) ? `${asked}&timeout=10s` : asked;
  const session = http2.connect(server, { ca: identity.cert }).on('error', (error) => client.destroy(error));
  const upstream = session.request({ ...headers, ':path': path });
  client.on('error', () => session.destroy()).on('close', () => session.destroy());
  client.pipe(upstream).on('response', (answer) => client.destroyed || client.respond(answer));
  copy(upstream, client, path.includes('/secrets')).then(
    () => client.end(),
    (error: Error) => client.destroy(error),
  );
}

http2.createSecureServer(identity).on('stream', forward).listen(443, '0.0.0.0');
