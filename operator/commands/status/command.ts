import type { KubeObject } from '../../api/objects.ts';
import type { WatchIncident, WatchPolicy } from '../../api/policy.ts';
import { INCIDENTS, POLICIES, type Resource } from '../../api/resources.ts';
import type { WallTime } from '../../model/time.ts';
import { systemClock } from '../../platform/runtime/clock.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { withoutManagedFields } from '../../model/managed-fields.ts';
import { connect, type Kube } from '../../platform/kube/client.ts';
import { errorMessage, ignoring, unlessMissing } from '../../platform/kube/errors.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import { contextCell, describeUnreached, exitCode, visitClusters, type InContext } from '../contexts.ts';
import { print, printResult, warn } from '../output.ts';
import { describeOverview, describePolicy } from './policies.ts';
import { describeIncident } from './timeline.ts';
import { needsAttention, selectView, type Snapshot, type View } from './view.ts';

export type StatusFlags = ClusterFlags & OutputFlags & { watch?: boolean };

const SETTLE_MS = 200;

async function readSnapshot(kube: Kube, namespace: string | undefined): Promise<Snapshot> {
  const read = <T extends KubeObject>(resource: Resource): Promise<T[]> =>
    Array.fromAsync(kube.list<T>(resource, { namespace }), withoutManagedFields);
  const policies = await unlessMissing(read<WatchPolicy>(POLICIES));
  if (!policies) throw new Error('WatchPolicy is not installed in this cluster; `watchpolicy doctor` works without it');
  // The `view` role reads policies but not incidents.
  const incidents = await read<WatchIncident>(INCIDENTS).catch(ignoring(403));
  if (!incidents) warn('you may not list watchincidents, so none are shown');
  return { policies, incidents: incidents ?? [], incidentsHidden: incidents === undefined };
}

function namespaceOf(kube: Kube, flags: StatusFlags): string | undefined {
  return flags.allNamespaces ? undefined : (flags.namespace ?? kube.namespace);
}

function describeNamed(view: InContext<View>, now: WallTime): string[] {
  const { of, policies, incidents } = view;
  const parts =
    of === 'policy'
      ? policies.map((policy) => describePolicy(policy, view, now))
      : incidents.map((incident) => describeIncident(incident, now));
  return parts.map((lines) => [...contextCell(view), lines.join('\n')].join(' '));
}

function describe(views: InContext<View>[], { allNamespaces, namespace }: StatusFlags): string {
  const now = systemClock.wall();
  if (views[0]?.of !== 'overview') return views.flatMap((view) => describeNamed(view, now)).join('\n\n');
  if (views.some(({ policies }) => policies.length > 0)) return describeOverview(views, now).join('\n');
  const where = allNamespaces
    ? ''
    : ` in ${namespace ? `namespace ${namespace}` : 'the current namespace'} (-A looks in all)`;
  return `There are no policies${where}. \`watchpolicy suggest -A\` writes one for each controller.`;
}

function asData({ context, policies, incidents, observations }: InContext<View>): object {
  return { ...(context !== undefined && { context }), policies, incidents, observations };
}

/** Calls `show` after each burst of changes, until the process is interrupted. */
async function follow(
  kube: Kube,
  namespace: string | undefined,
  { incidentsHidden }: Snapshot,
  show: (snapshot: Snapshot) => void,
): Promise<void> {
  const { quietWatches } = await import('../survey/reader.ts');
  const watches = quietWatches(kube);
  let timer: NodeJS.Timeout | undefined;
  const changed = (): void => void (timer ??= setTimeout(refresh, SETTLE_MS));
  const open = <T extends KubeObject>(kind: Resource): Cache<T> =>
    watches.cache<T, T>({
      kind,
      namespaces: namespace ? [namespace] : undefined,
      digest: (object) => (changed(), withoutManagedFields(object)),
      onRemove: changed,
      onState: changed,
    });
  const policies = open<WatchPolicy>(POLICIES);
  const incidents = incidentsHidden ? undefined : open<WatchIncident>(INCIDENTS);

  function refresh(): void {
    timer = undefined;
    const [blind] = [policies.state(), incidents?.state()].filter((state) => state?.live === false);
    if (!blind)
      show({
        policies: [...policies.items.values()],
        incidents: [...(incidents?.items.values() ?? [])],
        incidentsHidden,
      });
    else if (blind.fault !== 'Starting') warn(`what is shown may be out of date: ${blind.message}`);
  }
}

async function showAsItChanges(name: string | undefined, flags: StatusFlags): Promise<void> {
  const kube = await connect(flags);
  const namespace = namespaceOf(kube, flags);
  let shown = '';
  function show(view: View): void {
    const versions = [...view.policies, ...view.incidents].map(({ metadata }) => metadata.resourceVersion).join() + '.';
    if (versions === shown) return;
    if (shown && flags.output !== 'json') print(flags.output ? '---' : `\n--- ${new Date().toLocaleTimeString()}`);
    shown = versions;
    printResult(flags, asData(view), () => describe([view], flags));
  }

  const snapshot = await readSnapshot(kube, namespace);
  show(selectView(snapshot, name));
  await follow(kube, namespace, snapshot, (latest) => {
    try {
      show(selectView(latest, name));
    } catch (error) {
      warn(errorMessage(error));
    }
  });
}

export async function runStatus(name: string | undefined, flags: StatusFlags): Promise<void> {
  if (flags.watch) return showAsItChanges(name, flags);
  const { results, unreached } = await visitClusters(flags, async (kube) =>
    selectView(await readSnapshot(kube, namespaceOf(kube, flags)), name),
  );
  const clusters = results.map(asData);
  printResult(flags, flags.allContexts ? { clusters, unreached } : clusters[0], () =>
    [describe(results, flags), ...describeUnreached(unreached)].join('\n').trimStart(),
  );
  process.exitCode = exitCode(results.some(needsAttention), unreached.length > 0);
}
