import type { NextAction, Verdict } from '../../../api/status-schema.ts';
import { describeRequests } from '../../../podspec/requests.ts';
import type { Pending } from './pending.ts';
import type { Plan, TuningStatus } from './plan.ts';

interface TuningReport {
  condition: Verdict;
  status: { tuning: TuningStatus };
  nextAction: NextAction | undefined;
}

export function reportOf(
  plan: Plan,
  pending: Pending | undefined,
  rolledBack: boolean,
  warning?: string,
): TuningReport {
  const { method, why, settings } = plan;
  const condition = verdictOf(plan, pending, rolledBack);
  return {
    condition: { ...condition, message: warning ? `${condition.message} ${warning}` : condition.message },
    status: { tuning: { method, why, settings } },
    nextAction: pending?.gate ? { action: 'Tune', gate: pending.gate, message: pending.message } : undefined,
  };
}

function verdictOf({ settings, stopped, why }: Plan, pending: Pending | undefined, rolledBack: boolean): Verdict {
  const refusals = settings.filter(({ met }) => met === 'Refused').map((item) => `${item.setting}: ${item.detail}`);
  const unmet = (reason: string, ...sentences: (string | undefined)[]): Verdict => ({
    status: 'False',
    reason,
    message: sentences.filter(Boolean).join(' '),
  });
  if (stopped) return unmet(stopped, why);
  if (rolledBack) return unmet('RolledBack', ...refusals, pending?.message);
  if (pending) return unmet(pending.reason, pending.message, ...refusals);
  if (refusals.length > 0) return unmet('Refused', ...refusals);

  const lacking = settings.filter(({ met }) => met === 'Unsupported');
  const met = settings.filter((setting) => !lacking.includes(setting));
  const note = lacking.length > 0 ? ` No setting is known for ${describeRequests(lacking)}; see status.tuning.` : '';
  return met.length > 0
    ? { status: 'True', reason: 'Applied', message: `In effect: ${describeRequests(met)}.${note}` }
    : { status: 'True', reason: 'NothingToTune', message: `There is nothing to set.${note}` };
}
