// Scrapes the controller's own metrics from the pod that does the work.
import { resourcePath, SERVICE_ACCOUNTS } from '../api/resources.ts';
import { MAX_METRICS_BYTES, metricsEndpoint, parseQueues, type QueueSample } from '../model/queues.ts';
import { actingPod } from '../model/target.ts';
import type { Monotonic } from '../model/time.ts';
import { errorMessage } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import { getFromPod } from '../platform/pod-http.ts';
import type { PolicyContext } from './context.ts';

const MAX_SAMPLE_CHARACTERS = 256 * 1024;
const TOKEN_LIFE_S = 600;
const TOKEN_RENEW_MS = 8 * 60_000;

export type Scrape = { samples: QueueSample[]; pod: string } | { unavailable: string };

const tokens = new WeakMap<Platform, { token: string; at: Monotonic }>();

async function metricsToken(platform: Platform, name: string): Promise<string> {
  const { kube, clock, config } = platform;
  const known = tokens.get(platform);
  if (known && clock.now() - known.at < TOKEN_RENEW_MS) return known.token;
  const path = resourcePath(SERVICE_ACCOUNTS, { namespace: config.namespace, name }, 'token');
  const body = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: { expirationSeconds: TOKEN_LIFE_S },
  };
  const { status } = await kube.request<{ status: { token: string } }>('POST', path, { body });
  tokens.set(platform, { token: status.token, at: clock.now() });
  return status.token;
}

/** Undefined if neither the policy nor the profile names an endpoint. */
export async function scrapeTarget(platform: Platform, context: PolicyContext): Promise<Scrape | undefined> {
  const endpoint = metricsEndpoint(context.policy.spec, context.target);
  if (!endpoint) return undefined;
  const pod = actingPod(context.target);
  if (pod?.runningSince === undefined) return { unavailable: 'no one running pod is known to do the work' };
  const { metricsTokenTargets, metricsServiceAccount } = platform.config;
  const listedAs = `${context.target.key.namespace}/${context.target.key.name}`;
  const secure = endpoint.scheme === 'https';
  const account = secure && metricsTokenTargets.includes(listedAs) ? metricsServiceAccount : undefined;
  try {
    const token = account && (await metricsToken(platform, account));
    const request = {
      port: endpoint.port,
      path: endpoint.path ?? '/metrics',
      secure,
      token,
      maxBytes: MAX_METRICS_BYTES,
      isScrape: true,
    };
    const { body, cut } = await getFromPod(pod.pod, request);
    context.chargeText?.(body.length);
    if (cut) return { unavailable: 'the page is larger than 8 MiB' };
    const samples = parseQueues(body, context.target.profile.series);
    if (JSON.stringify(samples).length > MAX_SAMPLE_CHARACTERS)
      return { unavailable: 'its queues have more than 256 KiB of series' };
    // A copy, since a part of a string keeps the whole page in memory.
    return { samples: structuredClone(samples), pod: pod.name };
  } catch (error) {
    // A system error's message holds the pod's address, and status should not change with each pod.
    const cause = (error as NodeJS.ErrnoException).code ?? errorMessage(error);
    const hint =
      secure && !account ? `; it gets a token once the Helm value metricsTokenTargets lists ${listedAs}` : '';
    return { unavailable: `port ${endpoint.port}: ${cause}${hint}` };
  }
}
