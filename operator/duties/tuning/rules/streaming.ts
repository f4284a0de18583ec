// The cure for a list that the server cuts off: client-go can fill its cache from a watch, which has no such limit.
import { forbidsTuning } from '../../../api/cluster-policy-schema.ts';
import type { PodTemplate } from '../../../api/objects.ts';
import type { SettingStatus } from '../../../api/status-schema.ts';
import type { CutOffList } from '../../../model/cut-off-list.ts';
import type { WallTime } from '../../../model/time.ts';
import { entryOf } from '../../../podspec/env.ts';
import { inRange } from '../../../podspec/knobs.ts';
import { isAmong, without, type Request } from '../../../podspec/requests.ts';
import { containerOf } from '../../../podspec/tune.ts';
import type { TuningFacts } from './plan.ts';
import { isCurrent, type PodView } from './pods.ts';
import type { Failure, Trial } from './state.ts';
import { isOnProbation } from './trial.ts';
import SWITCH from '../../../podspec/streaming-lists.json' with { type: 'json' };

const STREAMING: Request = { setting: SWITCH.setting, value: SWITCH.value };
/** A list is cut off only after the server's timeout, and diagnosed only after the start-up grace. */
const PROBATION_MS = 30 * 60_000;

export const SERVER_CANNOT_STREAM = unsupported('this API server does not stream lists');

function unsupported(why: string): SettingStatus {
  return { ...STREAMING, met: 'Unsupported', detail: `A list is cut off, but ${why}.` };
}

/** What the policy or the manifest says about the switch stands, be it on or off. */
export function isLeftToUs({ policy, controller }: TuningFacts, untuned: PodTemplate): boolean {
  if (forbidsTuning(policy)) return false;
  const container = containerOf(untuned, controller.container.name);
  return policy.spec.tuning?.env?.[SWITCH.setting] === undefined && !!container && !entryOf(container, SWITCH.setting);
}

export function streamingRequests(facts: TuningFacts, untuned: PodTemplate): Request[] {
  return facts.state.streamsLists && isLeftToUs(facts, untuned) ? [STREAMING] : [];
}

export function clientLacksSwitch({ clientGo }: CutOffList): SettingStatus | undefined {
  if (clientGo === undefined) return unsupported("the controller's log does not show its version of client-go");
  if (inRange(clientGo, SWITCH.clientGo)) return undefined;
  return unsupported(`only client-go ${SWITCH.clientGo} has streaming to switch on, and this is ${clientGo}`);
}

/** Other settings are not blamed for a crash loop that was there before. This one was meant to end it. */
export function blamedForNotHelping(
  trial: Trial,
  pods: PodView[],
  cutOff: CutOffList | undefined,
  now: WallTime,
): Failure[] {
  if (!isAmong(STREAMING, without(trial.requests, trial.proven)) || !isOnProbation(trial, now, PROBATION_MS)) return [];
  const unhelped = pods
    .filter(isCurrent)
    .find(({ pod, crashes }) => pod.metadata.uid === cutOff?.podUid || (crashes > 1 && isOnProbation(trial, now)));
  return unhelped ? [{ ...STREAMING, why: `pod ${unhelped.name} does not start with streamed lists either.` }] : [];
}
