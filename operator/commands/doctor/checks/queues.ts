// Reads a controller's own metrics through the API server's pod proxy, which passes no credentials on.
import { PODS, resourcePath } from '../../../api/resources.ts';
import type { Metrics } from '../../../duties/stall/rules/facts.ts';
import { MAX_METRICS_BYTES, metricsEndpoint, parseQueues } from '../../../model/queues.ts';
import { actingPod, type Target } from '../../../model/target.ts';
import { systemClock as clock } from '../../../platform/runtime/clock.ts';
import { workloadName, type Controller } from '../../../target/discovery/controllers.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import type { Subject } from '../subjects.ts';

const SCRAPE_TIMEOUT_MS = 3000;

/** The port that the pod itself declares for metrics, for a policy's `target.metrics` where no profile names one. */
export function metricsPort({ container, podAnnotations }: Controller): number | undefined {
  const declared = container.ports?.find(({ name = '' }) => /^(http-)?(metrics|prom)$/.test(name))?.containerPort;
  return declared ?? (Number(podAnnotations['prometheus.io/port']) || undefined);
}

export async function scrape(reader: ClusterReader, { spec, controller }: Subject, target: Target): Promise<Metrics> {
  const endpoint = metricsEndpoint(spec, target);
  const acting = actingPod(target);
  if (!endpoint || !acting?.ready || spec.kinds.length === 0) return { state: 'None' };
  const { namespace } = target.key;
  const what = `the metrics of ${namespace}/${workloadName(controller)}`;
  if (endpoint.scheme === 'https') {
    reader.gaps.add(`${what}: they are served over https, which needs the operator's token`);
    return { state: 'None' };
  }
  const proxy = resourcePath(PODS, { namespace, name: `${acting.name}:${endpoint.port}` }, 'proxy');
  // A policy's author chooses the path, and we ask with the user's rights: it must not lead out of the pod's proxy.
  const { pathname, search } = new URL(`http://pod/${(endpoint.path ?? '/metrics').replace(/^\/+/, '')}`);
  const page = await reader.attempt(what, () =>
    reader.kube.text(proxy + pathname + search, MAX_METRICS_BYTES, { timeoutMs: SCRAPE_TIMEOUT_MS }),
  );
  if (page === undefined) return { state: 'None' };
  return { state: 'Read', at: clock.now(), samples: parseQueues(page, target.profile.series) };
}
