import { createSecureContext } from 'node:tls';
import type { KubeObject } from '../../api/objects.ts';
import { selectName } from '../../api/selector.ts';
import { SECRETS } from '../../api/resources.ts';
import type { Kube } from '../kube/client.ts';
import type { Cache } from '../kube/watch/cache.ts';
import type { Platform } from '../platform.ts';
import { renewed, type Credentials } from './certificate.ts';
import type { KeyPair } from './key-pair.ts';

const FORMAT_VERSION = '1';
const TOKEN = /^[0-9a-f]{32}$/;

interface Secret extends KubeObject {
  data?: Record<string, string>;
}

/** The webhook's credentials, in a Secret that the chart creates empty. Every replica follows it; the leader fills it. */
export class CertificateStore {
  readonly #platform: Platform;
  readonly #name: { namespace: string; name: string };
  readonly #cache: Cache<true>;
  #credentials: Credentials | undefined;

  constructor(platform: Platform) {
    const { namespace, name } = platform.config;
    this.#platform = platform;
    this.#name = { namespace, name: `${name}-tls` };
    this.#cache = platform.watches.cache<Secret, true>({
      kind: SECRETS,
      namespaces: [namespace],
      fieldSelector: selectName(this.#name.name),
      digest: (secret) => {
        this.#credentials = decode(secret);
        return true;
      },
    });
  }

  get credentials(): Credentials | undefined {
    return this.#credentials;
  }

  /** Whether the first read has ended, well or not. */
  get settled(): boolean {
    const state = this.#cache.state();
    return state.live || state.fault !== 'Starting';
  }

  /** Makes the first certificate, or the next one when it is due. Otherwise it sends no request. */
  async ensure(kube: Kube): Promise<Credentials> {
    const { config, clock } = this.#platform;
    const host = `${config.name}.${config.namespace}.svc`;
    const known = this.#credentials;
    const next = await renewed(known, host, clock.wall());
    if (next === known) return known;

    const secret = await kube.get<Secret>(SECRETS, this.#name);
    if (!secret) throw new Error(`the Secret ${this.#name.name} is missing; helm upgrade brings it back`);
    const stored = decode(secret);
    // Our watch may be behind an earlier leader's write.
    if (stored && stored.current.cert !== known?.current.cert) return (this.#credentials = stored);
    await kube.replace(SECRETS, { ...secret, data: encode(next) });
    return (this.#credentials = next);
  }

  close(): void {
    this.#cache.close();
  }
}

function encode({ current, previous, token }: Credentials): Record<string, string> {
  const fields = {
    version: FORMAT_VERSION,
    token,
    'tls.crt': current.cert,
    'tls.key': current.key,
    ...(previous && { 'previous.crt': previous.cert, 'previous.key': previous.key }),
  };
  return Object.fromEntries(Object.entries(fields).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}

/** Undefined for an empty or damaged Secret, which is then filled anew. */
function decode({ data = {} }: Secret): Credentials | undefined {
  const field = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
  const current = usable({ cert: field('tls.crt'), key: field('tls.key') });
  const previous = usable({ cert: field('previous.crt'), key: field('previous.key') });
  return current && TOKEN.test(field('token')) ? { current, previous, token: field('token') } : undefined;
}

function usable(pair: KeyPair): KeyPair | undefined {
  if (!pair.cert || !pair.key) return undefined;
  try {
    createSecureContext(pair);
    return pair;
  } catch {
    return undefined;
  }
}
