// Chooses where to tune and what.
import type { PodTemplate, Workload } from '../../../api/objects.ts';
import type { WatchPolicy } from '../../../api/policy.ts';
import type { PolicyStatus, SettingStatus } from '../../../api/status-schema.ts';
import type { Edit, TuningRecord } from '../../../podspec/record.ts';
import { inPod, requestsOf, without, type Request } from '../../../podspec/requests.ts';
import { restore } from '../../../podspec/restore.ts';
import { tune, type Program } from '../../../podspec/tune.ts';
import { wouldFight } from './reverts.ts';
import { enforcingOwner } from './owners.ts';
import { failuresOf, revisionOf, type Failure, type TuningState } from './state.ts';
import { streamingRequests } from './streaming.ts';

export type TuningStatus = NonNullable<PolicyStatus['tuning']>;

/** Everything that one reconcile knows about a target. */
export interface TuningFacts {
  policy: WatchPolicy;
  controller: Program;
  image: string;
  /** With its managedFields. */
  workload: Workload;
  /** Without the edits that are no longer ours to undo. */
  record: TuningRecord | undefined;
  state: TuningState;
  hasWebhook: boolean;
}

export interface Plan extends Required<TuningStatus> {
  /** Set when there is something to change and no way to change it. */
  stopped?: 'Reverted' | 'NoWebhook';
  untuned: PodTemplate;
  /** The settings that pods must have. */
  wanted: Request[];
  /** Those of them that the owner's manifest lacks. */
  ours: Request[];
}

type Choice = Pick<Plan, 'method' | 'why' | 'stopped'>;

const WAYS_OUT = 'Put the settings into its manifests with `watchpolicy render`';

export function planTuning(facts: TuningFacts): Plan {
  const { policy, controller, workload, record, state, image } = facts;
  const untuned = restore(workload.spec.template, record?.edits ?? []);
  const asked = [...requestsOf(policy.spec), ...streamingRequests(facts, untuned)];
  const failures = failuresOf(state, policy, image);
  const { settings: found, edits } = tune(untuned, policy.spec, controller, without(asked, failures));

  const indirect = edits.filter(({ change }) => change.type === 'env' && change.before?.valueFrom);
  const nothingToSet = inPod(found).length + failures.length === 0;
  const choice: Choice = nothingToSet
    ? { method: 'None', why: 'No setting needs a place in the pod.' }
    : choose(facts, untuned, edits.length > 0, indirect[0]);
  const refusals = [...failures.map(rolledBack), ...(choice.method === 'Admission' ? [] : indirect.map(unpatchable))];
  const settings = asked.flatMap((request): SettingStatus[] => {
    const refusal = refusals.find(({ setting }) => setting === request.setting);
    if (refusal) return [{ ...request, met: 'Refused', detail: refusal.detail }];
    return found.filter(({ setting }) => setting === request.setting);
  });
  const wanted = inPod(settings);
  const ours = wanted.filter(({ setting }) => edits.some((edit) => edit.setting === setting));
  // An owner may undo some of our edits and leave the others.
  const lacking = choice.stopped ? tune(workload.spec.template, policy.spec, controller, ours).edits : [];
  const shown = settings.map((setting) =>
    lacking.some((edit) => edit.setting === setting.setting) ? unlessStopped(setting, choice) : setting,
  );
  return { ...choice, settings: shown, untuned, wanted, ours };
}

function choose(facts: TuningFacts, untuned: PodTemplate, needsEdits: boolean, indirect: Edit | undefined): Choice {
  const { policy, workload, state, hasWebhook } = facts;
  const apply = policy.spec.tuning?.apply ?? 'Auto';
  const owner = apply === 'Auto' ? enforcingOwner(workload.metadata) : undefined;
  const demand = apply === 'Admission' ? 'spec.tuning.apply is Admission' : owner && `${owner} would revert a patch`;
  const preference =
    (state.revert && 'An earlier patch was reverted') ?? (indirect && `${indirect.change.name} uses valueFrom`);
  const cause = demand ?? (apply === 'Auto' ? preference : undefined);

  if (cause && hasWebhook) return { method: 'Admission', why: `${cause}, so pods are tuned as they are created.` };
  if (demand && needsEdits) {
    const why = `${demand}, and this release has no webhook. ${WAYS_OUT}, or enable the webhook.`;
    return { method: 'None', stopped: 'NoWebhook', why };
  }
  if (needsEdits && wouldFight(state.revert, revisionOf(policy), untuned)) {
    const why = `The patch was reverted, and patching again would start a fight. ${WAYS_OUT}, or use spec.tuning.apply: Admission. Any edit of the policy allows one more try.`;
    return { method: 'None', stopped: 'Reverted', why };
  }
  const why = apply === 'Workload' ? 'spec.tuning.apply is Workload.' : 'No owner is known to enforce the workload.';
  return { method: 'Workload', why: needsEdits ? why : 'The manifest needs no change.' };
}

/** A setting that has no way into the pod must not read as met. */
function unlessStopped(setting: SettingStatus, { stopped }: Choice): SettingStatus {
  if (stopped === 'Reverted')
    return { ...setting, met: 'Reverted', detail: `The workload's owner took ${setting.detail} out.` };
  return stopped ? { ...setting, met: 'Refused', detail: `${setting.detail} can only be set at admission.` } : setting;
}

function rolledBack({ setting, why }: Failure): { setting: string; detail: string } {
  return { setting, detail: `Rolled back: ${why} It is tried again when the policy or the image changes.` };
}

/** The owner's next apply would merge its valueFrom with our value, which the API server rejects. */
function unpatchable({ setting, change }: Edit): { setting: string; detail: string } {
  return {
    setting,
    detail: `${change.name} uses valueFrom, and patching it would break the workload's next upgrade. Change it at its source, or use spec.tuning.apply: Admission.`,
  };
}
