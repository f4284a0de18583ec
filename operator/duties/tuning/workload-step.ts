// Writes the change that the plan wants into the workload's template.
import { plus, type Monotonic } from '../../model/time.ts';
import { changeReplacesPods } from '../../model/workloads.ts';
import { errorMessage, hasCode } from '../../platform/kube/errors.ts';
import { fingerprint } from '../../podspec/fingerprint.ts';
import { readRecord, type TuningRecord } from '../../podspec/record.ts';
import { describeRequests, isAmong } from '../../podspec/requests.ts';
import { save, subjects, type Reconcile } from './reconcile.ts';
import { heldBy, rollingOut, type Pending } from './rules/pending.ts';
import type { Plan } from './rules/plan.ts';
import { patchOf } from './rules/reverts.ts';
import { revisionOf } from './rules/state.ts';
import { templateChange, type TemplateChange } from './rules/template-change.ts';
import { finishWrite, writeTemplate } from './workload-writer.ts';

const RETRY_REFUSED_MS = 300_000;

export type WorkloadStep = (reconcile: Reconcile, plan: Plan) => Promise<Pending | undefined>;

export function createWorkloadStep(onWrite: () => void): WorkloadStep {
  let refused: { attempt: string; pending: Pending & { deadline: Monotonic } } | undefined;

  return async (reconcile, plan) => {
    const change = templateChange(reconcile, plan);
    if (!change.changed && (reconcile.context.readOnly || isRecorded(reconcile, change))) return undefined;
    const attempt = fingerprint([revisionOf(reconcile.policy), change.template]);
    const now = reconcile.services.clock.now();
    if (refused?.attempt === attempt && now < refused.pending.deadline) return refused.pending;
    try {
      return await apply(reconcile, change, () => {
        onWrite();
        return write(reconcile, change);
      });
    } catch (error) {
      if (!hasCode(error, 400, 403, 422)) throw error;
      const message = `The API server refuses the patch: ${errorMessage(error)}`;
      refused = { attempt, pending: { reason: 'PatchRefused', message, deadline: plus(now, RETRY_REFUSED_MS) } };
      return refused.pending;
    }
  };
}

function isRecorded({ workload, policy }: Reconcile, { edits }: TemplateChange): boolean {
  const stored = readRecord(workload.metadata);
  return !stored || (stored.policy === policy.metadata.name && stored.edits.length === edits.length);
}

async function apply(
  { services, context, workload }: Reconcile,
  { changed, rollback, edits, requests }: TemplateChange,
  rollOut: () => Promise<boolean>,
): Promise<Pending | undefined> {
  const intent =
    edits.length > 0
      ? `Would patch the ${workload.kind} with ${describeRequests(requests)}`
      : `Would restore the ${workload.kind}`;
  if (context.readOnly && !rollback) return heldBy(context.readOnly, intent);
  if (changed && changeReplacesPods(workload)) {
    const hold = await services.restarter.disrupt(context, { rollOut, rollback });
    if (hold) return heldBy(hold, intent);
  } else {
    await rollOut();
  }
  return changed ? rollingOut(workload) : undefined;
}

async function write(reconcile: Reconcile, change: TemplateChange): Promise<boolean> {
  const { services, context, policy, workload, state } = reconcile;
  const { template, changed, edits, requests } = change;
  const at = changed ? new Date(services.clock.wall()).toISOString() : reconcile.record?.at;
  const record: TuningRecord = { version: 1, policy: policy.metadata.name, requests, edits, at };
  if (changed) {
    state.patch = edits.length > 0 ? patchOf({ at, edits: reconcile.record?.edits ?? [] }, workload) : undefined;
    await save(reconcile);
  }
  if (!(await writeTemplate(services.kube, context.target.key, workload, { template, record }))) return false;
  await finishWrite(services.kube, context.target.key);
  if (changed && !change.rollback) announce(reconcile, change);
  return true;
}

function announce(reconcile: Reconcile, { edits, requests }: TemplateChange): void {
  const { services, policy, state } = reconcile;
  const set = requests.filter((request) => isAmong(request, state.trial?.requests ?? []));
  const [action, reason, message] =
    edits.length > 0
      ? (['Tune', 'Tuned', `Patched the pod template with ${describeRequests(set)}`] as const)
      : (['Restore', 'Restored', 'Took the settings out of the pod template'] as const);
  services.metrics.actionTaken(policy, action);
  services.events.record(subjects(reconcile), 'Normal', reason, message);
}
