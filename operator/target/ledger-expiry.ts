// Drops what no budget needs from the ledgers of targets that no policy guards. A ledger goes with its last section.
import { millis } from '../api/duration.ts';
import { targetId, targetOf, type TargetKey, type WatchPolicy } from '../api/policy.ts';
import { WORKLOADS } from '../api/resources.ts';
import { CUT_OFF_LIST_SECTION } from '../model/cut-off-list.ts';
import { DISRUPTIONS_SECTION, RESTARTS_SECTION, TUNING_SECTION } from '../model/ledger-sections.ts';
import type { WallTime } from '../model/time.ts';
import { ignoring } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import type { Disruptions, Restarter } from './disrupt.ts';
import type { Ledger } from './ledger.ts';

/** The last policy's `restart.per`, where that is longer than a day. */
const PERIOD_SECTION = 'budgetPeriod';
/** As long as restarts that did not help hold the next one. */
const KEEP_RESTARTS_MS = 24 * 3_600_000;

type ExpiryServices = Pick<Platform, 'kube' | 'log' | 'policies'> & {
  config: Pick<Platform['config'], 'restartCapPerMs'>;
  ledger: Ledger;
  restarter: Pick<Restarter, 'steadyWall'>;
};

interface Restarts {
  restarts: { at: WallTime }[];
}

/** So that deleting a policy and creating it again frees no budget, however long its period. */
export async function noteBudgetPeriod(ledger: Ledger, policy: WatchPolicy): Promise<void> {
  const ms = millis(policy.spec.restart?.per) ?? 0;
  const isNeeded = ms > KEEP_RESTARTS_MS && ledger.read(targetOf(policy), RESTARTS_SECTION) !== undefined;
  await ledger.update(targetOf(policy), PERIOD_SECTION, () => (isNeeded ? { version: 1, ms } : undefined));
}

/** `policies` must be current. Sections that hold something to undo, such as pauses, are left to their duties. */
export async function expireLedgers(services: ExpiryServices): Promise<void> {
  const { ledger, policies, log } = services;
  const guarded = Map.groupBy(policies.values(), (policy) => targetId(targetOf(policy)));
  const sections = [DISRUPTIONS_SECTION, RESTARTS_SECTION, PERIOD_SECTION, TUNING_SECTION, CUT_OFF_LIST_SECTION];
  const targets = new Map(sections.flatMap((name) => ledger.all(name)).map(({ target }) => [targetId(target), target]));
  for (const [id, target] of targets) {
    const [policy] = guarded.get(id) ?? [];
    try {
      await expireDisruptions(services, target);
      await (policy ? noteBudgetPeriod(ledger, policy) : expireUnguarded(services, target));
    } catch (err) {
      log.warn({ err, target: id }, 'cannot expire a ledger');
    }
  }
}

function expireDisruptions({ ledger, config, restarter }: ExpiryServices, target: TargetKey): Promise<void> {
  return ledger.update<Disruptions>(target, DISRUPTIONS_SECTION, (past) =>
    past?.at.some((at) => at + config.restartCapPerMs > restarter.steadyWall()) ? past : undefined,
  );
}

async function expireUnguarded({ kube, ledger, restarter }: ExpiryServices, target: TargetKey): Promise<void> {
  const keepMs = ledger.read<{ ms: number }>(target, PERIOD_SECTION)?.ms ?? KEEP_RESTARTS_MS;
  await ledger.update<Restarts>(target, RESTARTS_SECTION, (history) =>
    history?.restarts.some(({ at }) => at + keepMs > restarter.steadyWall()) ? history : undefined,
  );
  const spent = [CUT_OFF_LIST_SECTION];
  if (!ledger.read(target, RESTARTS_SECTION)) spent.push(PERIOD_SECTION);
  // A workload that was left tuned, as by an uninstall, needs its state when its policy comes back.
  const tuned = ledger.read<{ workload: string }>(target, TUNING_SECTION)?.workload;
  // A deleted namespace takes our Role with it.
  const workload = tuned ? await kube.get(WORKLOADS[target.kind], target).catch(ignoring(403)) : undefined;
  if (tuned && tuned !== workload?.metadata.uid) spent.push(TUNING_SECTION);
  for (const section of spent) await ledger.update(target, section, () => undefined);
}
