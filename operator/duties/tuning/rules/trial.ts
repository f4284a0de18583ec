// Judges whether pods start with our settings.
import type { Workload } from '../../../api/objects.ts';
import { lastRunMs } from '../../../model/crashes.ts';
import type { TargetLease } from '../../../model/target.ts';
import { NEVER, plus, type Monotonic, type WallTime } from '../../../model/time.ts';
import { bareName } from '../../../podspec/command-line.ts';
import type { Edit } from '../../../podspec/record.ts';
import { isAmong, without, type Request } from '../../../podspec/requests.ts';
import { isCurrent, runsFor, type PodView } from './pods.ts';
import type { Failure, Trial } from './state.ts';

/** Later than this after a good start, a crash is the controller's own affair, unless its log names a setting. */
const PROBATION_MS = 300_000;
/** Kubernetes' own default for a Deployment, used for the other kinds too. */
const PROGRESS_DEADLINE_SECONDS = 600;
/** A run this long got past its settings, and may have died of a slow list instead. The diagnosis gets to see it first. */
const LONG_RUN_MS = 60_000;
const LONG_RUN_PROBATION_MS = 15 * 60_000;
const COMPLAINT =
  /unknown (\w+ )?(flag|option|argument)|not defined|unrecogni[sz]ed|no such option|invalid (value|argument)|unexpected (extra )?argument/i;

/** The settings that pods may carry and should not. */
export function retiredBy(ours: Request[], trial: Trial | undefined): Request[] {
  const earlier = trial ? [...trial.requests, ...without(trial.retired, trial.requests)] : [];
  return without(earlier, ours);
}

/** The trial that goes on, or a new one if the settings or the image differ. */
export function trialFor(
  { ours, image }: { ours: Request[]; image: string },
  last: Trial | undefined,
  health: Trial['before'],
  pods: PodView[],
): Trial | undefined {
  if (!last && ours.length === 0) return undefined;
  const sameImage = last?.image === image;
  if (sameImage && without(ours, last.requests).length + without(last.requests, ours).length === 0) return last;

  const known = !sameImage ? [] : last.startedAt === undefined ? last.proven : last.requests;
  const carried = pods.flatMap(({ surplus }) => surplus);
  return {
    image,
    requests: ours,
    proven: ours.filter((request) => isAmong(request, known)),
    // A pod of the last trial may be on its way still.
    retired: retiredBy(ours, last).filter((request) => isAmong(request, [...carried, ...(last?.requests ?? [])])),
    // Pods that the last trial may have broken say nothing about the target itself.
    before: last && last.startedAt === undefined ? last.before : health,
  };
}

export function healthOf(pods: PodView[], now: WallTime): Trial['before'] {
  // One that gives up on a slow list after minutes is running, and even Ready, for most of its crash loop.
  const keepsDying = ({ crashes, status }: PodView): boolean =>
    crashes > 1 ||
    ((status?.restartCount ?? 0) > 1 &&
      now - Date.parse(status?.lastState?.terminated?.finishedAt ?? '') < PROBATION_MS);
  if (pods.some(keepsDying)) return 'Crashing';
  return pods.length === 0 || pods.some(({ ready }) => ready) ? 'Ready' : 'Unready';
}

export function hasStarted(pods: PodView[]): boolean {
  return pods.some((pod) => isCurrent(pod) && pod.ready);
}

/** The settings that the log of a crashed pod complains about. */
export function namedIn(log: string, edits: Edit[], trial: Trial, pod: PodView): Failure[] {
  const complaints = log.split('\n').filter((line) => COMPLAINT.test(line));
  const words = new Set(complaints.flatMap((line) => line.split(/[^\w./-]+/)).map((word) => word.replace(/\.$/, '')));
  const isNamed = ({ change: { name } }: Edit): boolean =>
    name.startsWith('-') ? words.has(`-${bareName(name)}`) || words.has(`--${bareName(name)}`) : words.has(name);
  return trial.requests
    .filter(({ setting }) => edits.some((edit) => edit.setting === setting && isNamed(edit)))
    .map((request) => ({ ...request, why: `pod ${pod.name} exited, and its log rejects this setting.` }));
}

/** Without a word from the log, every new setting is blamed, but only for a crash loop that began with them. */
export function blamedForCrashes(trial: Trial, pod: PodView, now: WallTime): Failure[] {
  const [crashes, probationMs] = lastRunMs(pod.status) >= LONG_RUN_MS ? [3, LONG_RUN_PROBATION_MS] : [2, PROBATION_MS];
  if (pod.crashes < crashes || trial.before === 'Crashing' || !isOnProbation(trial, now, probationMs)) return [];
  return unproven(trial, `pod ${pod.name} crashed again and again after it was tuned.`);
}

/** A pod that runs and never gets Ready fails the new settings at `deadline`. */
export function blamedForHanging(
  trial: Trial,
  pods: PodView[],
  { workload, lease }: { workload: Workload; lease: TargetLease | undefined },
  now: Monotonic,
): { failures: Failure[]; deadline: Monotonic } {
  const oldPodLeads = pods.some(({ name, lags }) => lags && name === lease?.holder);
  const pod = pods.find((candidate) => isCurrent(candidate) && candidate.runningSince !== undefined);
  if (!pod || oldPodLeads || trial.startedAt !== undefined || trial.before !== 'Ready')
    return { failures: [], deadline: NEVER };

  const seconds = workload.spec.progressDeadlineSeconds ?? PROGRESS_DEADLINE_SECONDS;
  // A pod that has just won the Lease gets the whole time again.
  const left = seconds * 1000 - Math.min(runsFor(pod, now), now - (lease?.heldSince ?? -Infinity));
  if (left > 0) return { failures: [], deadline: plus(now, left) };
  return { failures: unproven(trial, `pod ${pod.name} was not Ready ${seconds}s after it started.`), deadline: NEVER };
}

/** The UIDs of the pods that have crashed with a setting that is still on trial, or has just failed it. */
export function suspectsAmong(pods: PodView[], trial: Trial | undefined, failures: Failure[], now: WallTime): string[] {
  if (!trial || trial.before === 'Crashing') return [];
  const isUndecided = without(trial.requests, trial.proven).length > 0 && isOnProbation(trial, now);
  return pods
    .filter(({ crashes, status }) => crashes > 0 || (status?.restartCount ?? 0) > 0)
    .filter(({ lags, surplus, status }) =>
      lags ? surplus.some((request) => isAmong(request, failures)) : isUndecided && lastRunMs(status) < LONG_RUN_MS,
    )
    .map(({ pod }) => pod.metadata.uid);
}

export function isOnProbation({ startedAt }: Trial, now: WallTime, probationMs = PROBATION_MS): boolean {
  return startedAt === undefined || now - startedAt < probationMs;
}

function unproven({ requests, proven }: Trial, why: string): Failure[] {
  return without(requests, proven).map((request) => ({ ...request, why }));
}
