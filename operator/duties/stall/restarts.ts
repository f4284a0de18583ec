// Carries a restart out. The ledger is written first, so a crash between two steps loses no count.
import { isDeepStrictEqual } from 'node:util';
import { objectKey, sameKind, type KindReference, type KubeObject, type Pod } from '../../api/objects.ts';
import type { TargetKey } from '../../api/policy.ts';
import { PODS } from '../../api/resources.ts';
import type { DisruptionGate, Hold, TimedHold } from '../../model/gates.ts';
import { sameIncident } from '../../model/incident-key.ts';
import { RESTARTS_SECTION } from '../../model/ledger-sections.ts';
import { statusWrittenAt } from '../../model/managed-fields.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { Services } from '../duty.ts';
import { collectEvidence } from './evidence.ts';
import type { Stall } from './rules/finding.ts';
import {
  NO_RESTARTS,
  pendingRestart,
  withoutPending,
  withRestart,
  type RestartHistory,
  type RestartRecord,
} from './rules/restart-history.ts';
import type { RestartGate, RestartPlan } from './rules/restart-plan.ts';

const LIVE_READ: Hold<'LiveRead'> = {
  gate: 'LiveRead',
  message: 'A live read does not bear out what our watches show.',
};

export function historyOf({ ledger }: Services, target: TargetKey): RestartHistory {
  return ledger.read<RestartHistory>(target, RESTARTS_SECTION) ?? NO_RESTARTS;
}

export async function saveHistory(
  services: Services,
  target: TargetKey,
  before: RestartHistory,
  after: RestartHistory,
): Promise<void> {
  if (before.restarts.length === 0 || JSON.stringify(before) === JSON.stringify(after)) return;
  // If the ledger has moved on, the next run starts from that.
  await update(services, target, (stored) => (isDeepStrictEqual(stored, before) ? after : stored));
}

function update(
  { ledger }: Services,
  target: TargetKey,
  change: (history: RestartHistory) => RestartHistory,
): Promise<void> {
  return ledger.update<RestartHistory>(target, RESTARTS_SECTION, (history) => change(history ?? NO_RESTARTS));
}

/** Work in flight holds no restart once it is itself the symptom, or has shown nothing since the hang began. */
function isOverdue(stalls: Stall[], object: KubeObject, kind: KindReference): boolean {
  return stalls.some(({ subject, waits, since, witness, class: type, evidence }) => {
    if (!subject || !sameKind(subject, kind)) return false;
    const key = objectKey(object.metadata);
    if (evidence.suspect === key || waits.some((wait) => wait.key === key)) return true;
    return witness === 'Metrics' && type === 'StuckWorker' && statusWrittenAt(object) <= since + 1000;
  });
}

export class Restarts {
  /** The UID of the last pod whose eviction is known to have happened. */
  #evicted: string | undefined;

  /** `confirm` reads live what the restart rests on. It runs after the slow steps, just before the eviction. */
  async evict(
    services: Services,
    context: PolicyContext,
    { pod: { pod }, stalls, record }: RestartPlan & { step: 'Evict' },
    confirm: () => Promise<boolean>,
  ): Promise<TimedHold<DisruptionGate | RestartGate> | undefined> {
    const { kube, restarter, incidents, metrics } = services;
    const { key } = context.target;
    const planned = historyOf(services, key).restarts.at(-1)?.at;
    const prepare = async (): Promise<Hold<'LiveRead'> | undefined> => {
      const evidence = await collectEvidence(kube, context, pod);
      for (const stall of stalls) await incidents.report(context, stall, { evidence });
      if (!(await confirm())) return LIVE_READ;
      await update(services, key, (history) => {
        if (history.restarts.at(-1)?.at !== planned)
          throw new Error('the ledger holds a restart that we did not know of');
        return withRestart(history, { ...record, at: restarter.steadyWall() });
      });
      return undefined;
    };
    const hold = await restarter.disrupt(context, {
      evict: pod,
      prepare,
      isOverdue: (object, kind) => isOverdue(stalls, object, kind),
    });
    if (hold) {
      if (pendingRestart(historyOf(services, key))) await update(services, key, withoutPending);
      return hold;
    }
    metrics.actionTaken(context.policy, 'Restart');
    await this.#noteEviction(services, context, record);
    return undefined;
  }

  /** If we died or failed between the ledger and the eviction, the restart is given back. */
  async settleDoubt(services: Services, context: PolicyContext): Promise<void> {
    const { key } = context.target;
    const record = pendingRestart(historyOf(services, key));
    if (!record || this.#evicted === record.podUid) return;
    const pod = await services.kube.get<Pod>(PODS, { namespace: key.namespace, name: record.pod });
    if (pod?.metadata.uid === record.podUid && !pod.metadata.deletionTimestamp)
      await update(services, key, withoutPending);
    else await this.#noteEviction(services, context, record);
  }

  async #noteEviction({ incidents }: Services, context: PolicyContext, record: RestartRecord): Promise<void> {
    const action = { action: 'Restart', message: `Evicted pod ${record.pod}.` } as const;
    const open = incidents
      .open(context.policy)
      .filter((key) => record.incidents.some((other) => sameIncident(key, other)));
    for (const key of open) await incidents.report(context, key, { action });
    this.#evicted = record.podUid;
  }
}
