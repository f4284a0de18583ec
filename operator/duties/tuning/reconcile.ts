import type { KubeObject, Workload } from '../../api/objects.ts';
import type { TargetKey, WatchPolicy } from '../../api/policy.ts';
import { TUNING_SECTION } from '../../model/ledger-sections.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { Ledger } from '../../target/ledger.ts';
import type { Services } from '../duty.ts';
import type { TuningFacts } from './rules/plan.ts';
import type { TuningState } from './rules/state.ts';

/** One reconcile of one policy's tuning. `state` is changed in place, and stored by `save`. */
export interface Reconcile extends TuningFacts {
  services: Services;
  context: PolicyContext;
}

export function storedState(ledger: Ledger, key: TargetKey): TuningState | undefined {
  const stored = ledger.read<TuningState>(key, TUNING_SECTION);
  return stored?.version === 1 ? stored : undefined;
}

/** Another policy goes on where the last one stopped. Another workload of the same name starts afresh. */
export function loadState(ledger: Ledger, key: TargetKey, policy: WatchPolicy, workload: Workload): TuningState {
  const stored = storedState(ledger, key);
  const known = stored?.workload === workload.metadata.uid ? stored : undefined;
  return { ...known, version: 1, policy: policy.metadata.name, workload: workload.metadata.uid };
}

export async function saveState(ledger: Ledger, key: TargetKey, state: TuningState | undefined): Promise<void> {
  const worthKeeping = state?.patch ?? state?.revert ?? state?.trial ?? state?.streamsLists;
  await ledger.update(key, TUNING_SECTION, () => (worthKeeping ? state : undefined));
}

export function save({ services, context, state }: Reconcile): Promise<void> {
  return saveState(services.ledger, context.target.key, state);
}

/** The objects on which our Events appear. */
export function subjects({ policy, workload }: Reconcile): KubeObject[] {
  return [policy, workload];
}
