// What several controllers under test share: one release of the chart, and the proxy.
import { groupOf } from '../../operator/api/objects.ts';
import { createNamespace, installOperator, type Operator } from '../support/index.ts';
import { workloadOf, type Installation } from './installation.ts';
import { WatchProxy } from './proxy.ts';
import { Subject } from './subject.ts';

export interface Stage {
  operator: Operator;
  subjects: Subject[];
}

/** `namespaces` confines the operator, for a lab that other tests share. */
export async function setStage(installations: Installation[], namespaces: string[] = []): Promise<Stage> {
  const kinds = installations.flatMap(({ policy }) => policy.spec.kinds ?? []);
  const values = {
    // The script breaks all controllers at once, which would otherwise count as a fault of the cluster.
    massStallMinimum: installations.length + 1,
    // On a busy node, no smaller a share than the controllers that it watches.
    resources: { requests: { cpu: '100m' } },
    restartCap: { restarts: 100, per: '10m' },
    metricsTokenTargets: installations
      .filter(({ anonymousMetrics }) => !anonymousMetrics)
      .map(workloadOf)
      .map(({ metadata }) => `${metadata?.namespace}/${metadata?.name}`),
    profiles: Object.assign({}, ...installations.map(({ profiles }) => profiles)),
    rbac: {
      kinds: kinds.map(({ apiVersion, kind }) => ({
        apiGroup: groupOf(apiVersion),
        resources: [`${kind.toLowerCase()}s`],
      })),
    },
  };
  const [operator, proxy] = await Promise.all([installOperator({ namespaces, values }), WatchProxy.start()]);
  const subjects = installations.map(
    async (one) => new Subject(one, proxy, one.sampleNamespace ?? (await createNamespace('samples'))),
  );
  return { operator, subjects: await Promise.all(subjects) };
}
