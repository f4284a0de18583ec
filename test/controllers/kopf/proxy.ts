// A TCP proxy to the API server that treats idle connections as a load balancer does: it forgets them and
// does not tell the client. Only a client that sends something finds out, by a reset. A watch never sends.
import net from 'node:net';

const idleMs = Number(process.env['IDLE_SECONDS']) * 1000;
const known = new Set<net.Socket>();

function report(event: string): void {
  console.log(JSON.stringify({ event, connections: known.size }));
}

function relay(client: net.Socket): void {
  const server = net.connect(443, process.env['KUBERNETES_SERVICE_HOST']);
  known.add(client);
  report('opened');
  client.pipe(server).pipe(client);
  server.on('error', () => client.destroy());
  client.on('error', () => client.destroy());
  client.on('close', () => {
    server.destroy();
    if (known.delete(client)) report('closed');
  });
  server.setTimeout(idleMs, () => {
    client.unpipe(server);
    server.unpipe(client).destroy();
    client.once('data', () => client.resetAndDestroy()).resume();
    known.delete(client);
    report('forgot');
  });
}

net.createServer(relay).listen(443);
