// Runs proxy-program.ts or slow-link-program.ts in a pod, with the API server's own certificate.
import path from 'node:path';
import { apply, createNamespace, deployment, importImage, labDir, podsOf, rolledOut } from '../support/index.ts';

/** kopf calls the API server by this name whatever its environment says, so every controller is sent there. */
const API_SERVER = 'kubernetes.default.svc';

/** Gives its address. */
export async function startProxy(program: 'proxy' | 'slow-link'): Promise<string> {
  const files = {
    '/app/proxy.mts': path.join(import.meta.dirname, `${program}-program.ts`),
    '/tls/cert': path.join(labDir(), 'certs/apiserver.crt'),
    '/tls/key': path.join(labDir(), 'certs/apiserver.key'),
  };
  const [name, namespace] = [program, await createNamespace('proxy')];
  const image = await importImage({ name, base: 'node', files, entrypoint: ['node', '/app/proxy.mts'] });
  const container = {
    readinessProbe: { tcpSocket: { port: 443 }, periodSeconds: 1, timeoutSeconds: 10 },
    // With a smaller share of a busy node than its clients, it lets their TLS handshakes time out, and they crash.
    resources: { requests: { cpu: program === 'proxy' ? '200m' : '50m' } },
  };
  await rolledOut(await apply(deployment({ namespace, name, image, container })));
  const [{ status }] = await podsOf(namespace, name);
  return status.podIP;
}

export function hostAliases(proxyAddress: string): object[] {
  return [{ ip: proxyAddress, hostnames: [API_SERVER] }];
}

export class WatchProxy {
  readonly #address: string;

  private constructor(address: string) {
    this.#address = address;
  }

  static async start(): Promise<WatchProxy> {
    return new WatchProxy(await startProxy('proxy'));
  }

  /** Sends a pod's requests through the proxy. */
  route(podSpec: any): void {
    podSpec.hostAliases = hostAliases(this.#address);
    for (const container of podSpec.containers) {
      container.env = [...(container.env ?? []), { name: 'KUBERNETES_SERVICE_HOST', value: API_SERVER }];
    }
  }

  /** Silences the pod's open watches, or those of one resource, and gives their number. Later ones work. */
  hold(pod: any, resource = ''): Promise<number> {
    return this.#ask('POST', pod, resource);
  }

  stillHeld(pod: any): Promise<number> {
    return this.#ask('GET', pod, '');
  }

  async #ask(method: string, pod: any, resource: string): Promise<number> {
    const response = await fetch(`http://${this.#address}:8080/${pod.status.podIP}/${resource}`, { method });
    return Number(await response.text());
  }
}
