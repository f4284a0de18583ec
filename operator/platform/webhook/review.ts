import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AdmissionHandlers, AdmissionRequest, Throttling } from '../../model/admission.ts';
import type { PatchOperation } from '../../model/json-patch.ts';
import type { Monotonic } from '../../model/time.ts';
import { errorMessage } from '../kube/errors.ts';
import type { Platform } from '../platform.ts';
import { readBody } from '../read-body.ts';
import { answerProbe, PROBE_PATH } from './probe.ts';
import { parseAddress } from './route.ts';

/** The API server takes 3 MiB for an object, and a review holds the old one too. */
export const MAX_BODY_BYTES = 7 * 1024 * 1024;
/** Over all requests in progress. Past it, writes go through undamped rather than we run out of memory. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;
/** Each delayed write holds a connection to us and a seat in the API server. Past these, writes pass at once. */
const MAX_DELAYED = { inAll: 256, forPolicy: 90 };
/**
 * Not 429: some clients retry that inside the request, which holds the worker as a delay would. Nor 403 or 409, which
 * controllers take for a missing right and for "exists already".
 */
const REFUSAL = { code: 423, reason: 'Locked' };

type Listener = (request: IncomingMessage, response: ServerResponse) => void;
type Answer = PatchOperation[] | Throttling;

/** Answers AdmissionReviews. Only throttling refuses one, and the API server ignores an HTTP error. */
export function reviewListener(
  { policies, metrics, clock, log }: Pick<Platform, 'policies' | 'metrics' | 'clock' | 'log'>,
  handlers: AdmissionHandlers,
  token: () => string | undefined,
): Listener {
  let buffered = 0;
  const delayed = new Set<{ policy: string | undefined }>();

  async function decide(path: string[], request: AdmissionRequest, receivedAt: Monotonic): Promise<Answer> {
    if (path[0] === PROBE_PATH) return answerProbe(path[1] ?? '');
    const address = parseAddress(path);
    const policy = address && policies.get(address.policy);
    if (!address || !policy) return [];
    let answer: Answer = [];
    try {
      answer = await handlers[address.hook](request, { ...address, policy });
    } catch (error) {
      log.warn({ ...address, fault: errorMessage(error) }, 'admitted a request untouched');
    }
    metrics.admissionHandled(address.hook, isChange(answer), (clock.now() - receivedAt) / 1000);
    return answer;
  }

  async function delay(path: string[], delayMs: number): Promise<void> {
    const entry = { policy: parseAddress(path)?.policy };
    const siblings = [...delayed].filter(({ policy }) => policy === entry.policy);
    if (delayed.size >= MAX_DELAYED.inAll || siblings.length >= MAX_DELAYED.forPolicy) return;
    delayed.add(entry);
    await sleep(delayMs);
    delayed.delete(entry);
  }

  /** The body is let go before any delay. */
  async function respond(path: string[], incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const review = await read(path, incoming, response);
    if (!review) return;
    const { uid, answer } = review;
    if ('delayMs' in answer && answer.delayMs > 0) await delay(path, answer.delayMs);
    const body = {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid, ...verdictOf(answer) },
    };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }

  async function read(
    path: string[],
    incoming: IncomingMessage,
    response: ServerResponse,
  ): Promise<{ uid: string; answer: Answer } | void> {
    let size = 0;
    let crowded = false;
    // The socket stays open for the refusal.
    async function* metered(): AsyncIterable<Buffer> {
      for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += chunk.length;
        buffered += chunk.length;
        crowded = buffered > MAX_BUFFERED_BYTES;
        if (crowded) return;
        yield chunk;
      }
    }
    try {
      const { bytes, whole } = await readBody(metered(), MAX_BODY_BYTES);
      if (!whole) return refuse(response, 413, `the body is over ${MAX_BODY_BYTES} bytes`);
      if (crowded) return refuse(response, 503, 'too many large requests at once');
      const receivedAt = clock.now();
      const { request } = JSON.parse(bytes.toString()) as { request: AdmissionRequest };
      return { uid: String(request.uid), answer: await decide(path, request, receivedAt) };
    } catch {
      refuse(response, 400, 'the body is not an AdmissionReview');
    } finally {
      buffered -= size;
    }
  }

  return (incoming, response) => {
    const [, given = '', ...path] = (incoming.url ?? '').replace(/\?.*/, '').split('/');
    if (incoming.method !== 'POST' || !isToken(given, token())) return refuse(response, 404, 'not found');
    void respond(path, incoming, response);
  };
}

function isChange(answer: Answer): boolean {
  return 'refused' in answer || ('delayMs' in answer ? answer.delayMs : answer.length) > 0;
}

function verdictOf(answer: Answer): object {
  if ('refused' in answer) return { allowed: false, status: { ...REFUSAL, message: answer.refused } };
  if ('delayMs' in answer || answer.length === 0) return { allowed: true };
  return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(answer)).toString('base64') };
}

function isToken(given: string, token: string | undefined): boolean {
  if (token === undefined || Buffer.byteLength(given) !== token.length) return false;
  return timingSafeEqual(Buffer.from(given), Buffer.from(token));
}

function refuse(response: ServerResponse, code: number, message: string): void {
  response.writeHead(code, { 'content-type': 'text/plain', connection: 'close' }).end(`${message}\n`);
}
