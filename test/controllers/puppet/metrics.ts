import { call } from './client.ts';
import type { Controller } from './controller.ts';

/** The series that controller-runtime publishes for one work queue. */
function seriesOf({ kind, queued, running, added, finished }: Controller): string[] {
  const name = kind.kind.toLowerCase();
  const labels = `{controller="${name}",name="${name}"}`;
  const ages = [...running.values()].map((since) => (Date.now() - since) / 1000);
  return [
    `workqueue_depth${labels} ${queued.size}`,
    `workqueue_adds_total${labels} ${added}`,
    `workqueue_work_duration_seconds_count${labels} ${finished}`,
    `workqueue_longest_running_processor_seconds${labels} ${Math.max(0, ...ages)}`,
    `workqueue_unfinished_work_seconds${labels} ${ages.reduce((sum, age) => sum + age, 0)}`,
    `controller_runtime_active_workers{controller="${name}"} ${running.size}`,
    `controller_runtime_reconcile_total{controller="${name}",result="success"} ${finished}`,
  ];
}

export function renderMetrics(controllers: Controller[]): string {
  return `${controllers.flatMap(seriesOf).join('\n')}\n`;
}

interface TokenReview {
  status: { authenticated?: boolean; user: { username: string; groups: string[] } };
}

/** Asks the API server who the caller is and whether they may read /metrics, as controller-runtime does. */
export async function reviewCaller(authorization: string | undefined): Promise<{ user: string; code: number }> {
  if (!authorization) return { user: 'anonymous', code: 401 };
  const { status } = await call<TokenReview>('POST', '/apis/authentication.k8s.io/v1/tokenreviews', {
    spec: { token: authorization.replace('Bearer ', '') },
  });
  if (!status.authenticated) return { user: 'unknown', code: 401 };
  const { username: user, groups } = status.user;
  const access = await call<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    {
      spec: { user, groups, nonResourceAttributes: { verb: 'get', path: '/metrics' } },
    },
  );
  return { user, code: access.status.allowed ? 200 : 403 };
}
