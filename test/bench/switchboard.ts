// Passes a pod's connections to the API server untouched, and at little cost. Only a fault goes through the fault proxy.
import { once } from 'node:events';
import net, { type AddressInfo } from 'node:net';
import { FaultProxy, type Match } from '../faults/proxy.ts';
import { onCleanup } from '../support/index.ts';

/** The lab's bridge, and the API server's port on it. */
const HOST = '10.88.0.1';
const API_PORT = 443;

export class Switchboard {
  readonly #sockets = new Set<net.Socket>();
  readonly #server = net.createServer({ noDelay: true }, (socket) => this.#connect(socket));
  #port = API_PORT;

  static async start(): Promise<Switchboard> {
    const board = new Switchboard();
    await once(board.#server.listen(0, HOST), 'listening');
    onCleanup(() => board.#server.close());
    return board;
  }

  get address(): string {
    return `${HOST}:${this.#ownPort}`;
  }

  get #ownPort(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  get podEnv(): { name: string; value: string }[] {
    return [
      { name: 'KUBERNETES_SERVICE_HOST', value: HOST },
      { name: 'KUBERNETES_SERVICE_PORT', value: String(this.#ownPort) },
    ];
  }

  /** Cuts every connection, and tells the first matching watch that comes back that its events are gone. */
  async expire(match: Match): Promise<void> {
    const proxy = await FaultProxy.start();
    const refused = Promise.withResolvers<void>();
    proxy.intercept({
      before(request) {
        if (!request.watch || !match(request)) return undefined;
        setTimeout(refused.resolve, 50);
        return { code: 410, message: 'too old resource version' };
      },
    });
    this.#switchTo(proxy.port);
    await refused.promise;
    this.#switchTo(API_PORT);
  }

  #switchTo(port: number): void {
    this.#port = port;
    for (const socket of this.#sockets) socket.destroy();
  }

  #connect(client: net.Socket): void {
    const server = net.connect({ port: this.#port, host: HOST, noDelay: true });
    this.#sockets.add(client);
    for (const socket of [client, server]) socket.on('error', () => {});
    client.on('close', () => this.#sockets.delete(client) && server.destroy());
    server.on('close', () => client.end());
    client.pipe(server).pipe(client);
  }
}
