// Takes a policy's tuning away for good.
import type { Pod, Workload } from '../api/objects.ts';
import type { TargetKey, WatchPolicy } from '../api/policy.ts';
import { formatSelector } from '../api/selector.ts';
import type { Services } from '../controller/contract.ts';
import { PODS } from '../kube/resources.ts';
import { sleep } from '../runtime/sleep.ts';
import { readRecord, UnreadableRecord, type TuningRecord } from '../tune/record.ts';
import { restore, stillHolds } from '../tune/restore.ts';
import { isPodOf } from './admission.ts';
import { ownersHold, podsWanted } from './rollout.ts';
import { saveState, storedState } from './state.ts';
import { finishWrite, readWorkload, writeTemplate } from './workload-writer.ts';

/** The finalizer waits no longer than this for pods. Any that are left keep the settings until they are replaced. */
const DRAIN_MS = 60_000;
const POLL_MS = 1000;

export async function removeTuning(services: Services, policy: WatchPolicy, key: TargetKey): Promise<void> {
  const state = storedState(services.ledger, key, policy);
  const workload = await readWorkload(services.kube, key);
  try {
    if (workload && !workload.metadata.deletionTimestamp) {
      const record = await restoreWorkload(services, policy, key, workload);
      const blocksRollout = state?.readinessNeedsLease ? record : undefined;
      if (state) await replaceTunedPods(services, policy, key, workload, blocksRollout);
    }
  } catch (error) {
    if (!(error instanceof UnreadableRecord)) throw error;
    services.events.record([policy], 'Warning', 'NotRestored', error.message);
  }
  if (state) await saveState(services.ledger, key, undefined);
}

async function restoreWorkload(
  { kube, events, metrics }: Services,
  policy: WatchPolicy,
  key: TargetKey,
  workload: Workload,
): Promise<TuningRecord | undefined> {
  const record = readRecord(workload.metadata);
  if (record?.policy !== policy.metadata.name) return undefined;
  await finishWrite(kube, key);
  if (record.edits.length === 0) return undefined;

  const change = {
    template: restore(workload.spec.template, record.edits),
    record: { ...record, requests: [], edits: [] },
  };
  if (!(await writeTemplate(kube, key, workload, change))) throw new Error(`${key.name} changed while being restored`);
  await finishWrite(kube, key);
  metrics.actionTaken(policy, 'Restore');
  events.record([workload], 'Normal', 'Restored', `Took out the settings of WatchPolicy ${record.policy}`);
  return record;
}

/** Those tuned at admission, and with `patched`, the old Lease holder that the restoring rollout would wait for. */
async function replaceTunedPods(
  services: Services,
  policy: WatchPolicy,
  key: TargetKey,
  workload: Workload,
  patched: TuningRecord | undefined,
): Promise<void> {
  const scope = { namespace: key.namespace, labelSelector: formatSelector(workload.spec.selector) };
  const isTuned = (pod: Pod): boolean =>
    readRecord(pod.metadata)?.policy === policy.metadata.name ||
    (isReady(pod) && patched?.edits.every((edit) => stillHolds(pod, edit)) === true);
  const deadline = services.clock.now() + DRAIN_MS;
  const evicted = new Set<string>();

  for (;;) {
    const pods: Pod[] = [];
    for await (const pod of services.kube.list<Pod>(PODS, scope)) {
      if (isPodOf(pod, key) && !pod.metadata.deletionTimestamp) pods.push(pod);
    }
    const tuned = pods.filter(isTuned);
    const [next] = tuned;
    if (!next) return;
    const others = pods.filter((pod) => !tuned.includes(pod));
    const isTurn = patched ? others.some(isRunning) : pods.length >= podsWanted(workload) && others.every(isReady);

    let obstacle = whyLeaveRunning(services, policy, workload);
    if (services.clock.now() > deadline || evicted.size > podsWanted(workload))
      obstacle ??= 'their successors are slow';
    if (!obstacle && isTurn) {
      obstacle = (await services.restarter.evict(next))?.message;
      evicted.add(next.metadata.uid);
      if (!obstacle && tuned.length === 1) return;
    }
    if (obstacle) {
      const message = `Some pods keep the settings of WatchPolicy ${policy.metadata.name} until they are replaced: ${obstacle}`;
      return services.events.record([workload], 'Warning', 'PodsStillTuned', message);
    }
    await sleep(POLL_MS);
  }
}

/** These gates may stay shut for hours, and a deletion must not wait for them. */
function whyLeaveRunning(
  { config, profiles }: Services,
  { spec, status }: WatchPolicy,
  workload: Workload,
): string | undefined {
  if (config.paused) return 'the operator is paused';
  if (spec.mode === 'Observe' || spec.suspend) return 'the policy was not acting';
  if (spec.restart?.windows?.length) return 'restarts are confined to windows';
  const guarded = spec.restart?.holdWhen ?? profiles.get(status?.target?.profile ?? '')?.workInFlight?.[0];
  if (guarded) return 'a restart might destroy work in flight';
  return ownersHold(workload) && 'the workload is paused or updates OnDelete';
}

function isReady({ status }: Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
}

function isRunning({ status }: Pod): boolean {
  return status?.phase === 'Running';
}
