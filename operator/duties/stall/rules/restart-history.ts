// The restarts of one target, as its ledger keeps them, and the gates that follow from them.
import { formatDuration, millis } from '../../../api/duration.ts';
import type { PolicySpec } from '../../../api/policy-schema.ts';
import type { Hold } from '../../../model/gates.ts';
import { sameIncident, type IncidentKey } from '../../../model/incident-key.ts';
import { formatTime, NO_DATE, plus, type WallTime } from '../../../model/time.ts';
import type { Witness } from './finding.ts';

/** The largest `maxRestarts`, so that no budget outruns the record. */
const MAX_RECORDS = 100;
const GIVE_UP_AFTER = 2;
const GIVE_UP_FOR_MS = 24 * 3_600_000;

/** What a restart was for. Records from before there were witnesses have none. */
export type Fault = IncidentKey & { witness?: Witness };

export interface RestartRecord {
  at: WallTime;
  pod: string;
  podUid: string;
  image: string;
  incidents: Fault[];
  /** While it is pending: marks of the UIDs of the overdue objects, by which its effect is checked. */
  objects: number[];
  /** `Pending` is written before the eviction. `Outlived`: it was not seen to help, but the controller has since worked. */
  outcome: 'Pending' | 'Helped' | 'Unhelped' | 'Outlived';
}

export interface RestartHistory {
  version: 1;
  restarts: RestartRecord[];
  /** By kind and group: marks of the UIDs of objects that stayed unanswered through a start of the controller. */
  excused: Record<string, number[]>;
  /** By kind and group: how many workers were stuck again after a restart for a hang. */
  hangs?: Record<string, number>;
}

export type HistoryHold = Hold<'RestartsDidNotHelp' | 'Budget' | 'Cooldown'> & { until: WallTime };

export const NO_RESTARTS: RestartHistory = { version: 1, restarts: [], excused: {} };

export function withRestart(history: RestartHistory, record: RestartRecord): RestartHistory {
  return { ...history, restarts: [...history.restarts, record].slice(-MAX_RECORDS) };
}

export function withoutPending(history: RestartHistory): RestartHistory {
  return { ...history, restarts: history.restarts.filter(({ outcome }) => outcome !== 'Pending') };
}

export function pendingRestart({ restarts }: RestartHistory): RestartRecord | undefined {
  return restarts.find(({ outcome }) => outcome === 'Pending');
}

/** A controller needs up to two resync periods to heal by itself, and each restart starts that wait again. */
function cooldownMs(spec: PolicySpec): number {
  const periods = (spec.kinds ?? []).flatMap(({ resyncPeriod }) => millis(resyncPeriod) ?? []);
  return Math.max(millis(spec.restart?.cooldown ?? '10m'), 2 * Math.max(0, ...periods));
}

function stamp(time: WallTime): string {
  return formatTime(plus(time, 999));
}

function wasFor({ incidents }: RestartRecord, fault: Fault): boolean {
  return incidents.some((other) => sameIncident(other, fault) && (other.witness ?? fault.witness) === fault.witness);
}

export function historyHold(
  { restarts }: RestartHistory,
  spec: PolicySpec,
  { image, faults }: { image: string; faults: readonly Fault[] },
  wall: WallTime,
): HistoryHold | undefined {
  const { maxRestarts = 3, per = '1h' } = spec.restart ?? {};
  if (maxRestarts === 0) return { gate: 'Budget', message: 'restart.maxRestarts is 0.', until: Infinity as WallTime };
  const last = restarts.at(-1);
  if (!last) return undefined;

  const gaveUpUntil = plus(last.at, GIVE_UP_FOR_MS);
  const futile = restarts
    .slice(-GIVE_UP_AFTER)
    .filter((record) => record.outcome === 'Unhelped' && record.image === image);
  const isSameFault = faults.every((fault) => futile.every((record) => wasFor(record, fault)));
  if (futile.length === GIVE_UP_AFTER && isSameFault && wall < gaveUpUntil) {
    const message = `Two restarts did not help this fault, so a person must look. It gets no other until the controller works again, the image changes, or ${stamp(gaveUpUntil)}.`;
    return { gate: 'RestartsDidNotHelp', message, until: gaveUpUntil };
  }
  const budgetUntil = plus(restarts.at(-maxRestarts)?.at ?? NO_DATE, millis(per));
  if (wall < budgetUntil) {
    return {
      gate: 'Budget',
      message: `The budget of ${maxRestarts} per ${per} is spent until ${stamp(budgetUntil)}.`,
      until: budgetUntil,
    };
  }
  const coolUntil = plus(last.at, cooldownMs(spec));
  const message = `The cooldown of ${formatDuration(cooldownMs(spec))} lasts until ${stamp(coolUntil)}.`;
  return wall < coolUntil ? { gate: 'Cooldown', message, until: coolUntil } : undefined;
}
