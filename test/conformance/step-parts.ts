// What the script's steps and a controller's own cases are made of.
import assert from 'node:assert/strict';
import { RESTARTING_CLASSES } from '../../operator/api/policy-schema.ts';
import * as lab from '../support/index.ts';
import type { StepResult } from './results.ts';
import { PATIENCE, type Limits, type Subject } from './subject.ts';

export interface Pace {
  limits: Limits;
  /** Also waits out the policy's own limits, where that takes minutes and not hours. */
  asShipped: boolean;
}

export type Passed = StepResult & { outcome: 'passed'; remark: string };
export type Step = (subject: Subject, pace: Pace) => Promise<Passed | { outcome: 'inapplicable'; remark: string }>;

const isRestarting = ({ spec }: any): boolean => RESTARTING_CLASSES.includes(spec.class);
/** One restart shows in the incident of each kind that it cures. */
function restartsIn(incidents: any[]): number {
  const actions = incidents.flatMap(({ status }) => status.actions ?? []);
  return new Set(actions.filter(({ action }) => action === 'Restart').map(({ message }) => message)).size;
}

export const describe = (incidents: any[]): string =>
  incidents.map(({ spec, status }) => `${spec.class} (${status.outcome}): ${status.summary}`).join('\n');
export const secondsSince = (start: number): number => Math.round((performance.now() - start) / 1000);

/** Gives a function that lists the incidents opened from now on. */
export async function incidentsFromNow(subject: Subject): Promise<() => Promise<any[]>> {
  const earlier = new Set((await subject.incidents()).map(({ metadata }) => metadata.uid));
  return async () => (await subject.incidents()).filter(({ metadata }) => !earlier.has(metadata.uid));
}

export async function assertNotBlamed(opened: () => Promise<any[]>): Promise<void> {
  const incidents = await opened();
  assert(!incidents.some(isRestarting) && restartsIn(incidents) === 0, `It is blamed:\n${describe(incidents)}`);
}

export function recovered(incident: any): Promise<any> {
  return lab.eventually(async () => {
    const live = await lab.get(incident);
    assert.equal(live.status.outcome, 'Recovered', describe([live]));
    return live;
  }, PATIENCE);
}

/** Plays a step under the ready policy's own timeouts, if the pace allows. */
export function asShipped(step: Step): Step {
  return async (subject, pace) => {
    await subject.enforce(pace.asShipped ? undefined : pace.limits);
    try {
      return await step(subject, pace);
    } finally {
      await subject.enforce(pace.limits);
    }
  };
}

/** Whether the policy looks for a dead watch while nothing changes. Waits until it can, for this kind or any. */
export async function guardsIdleWatch({ installation: { policy } }: Subject, kind?: string): Promise<boolean> {
  const setting = (await lab.get(policy)).status.tuning?.settings.find((one: any) => one.setting === 'watchTimeout');
  // Only a process that has been seen to react to a probe can fail one.
  const hasReacted = async (): Promise<boolean> => {
    const { kinds, conditions } = (await lab.get(policy)).status;
    const isStarting = conditions.some(({ reason }: any) => ['Starting', 'StartupGrace'].includes(reason));
    return !isStarting && kinds.some((one: any) => one.probe && one.kind === (kind ?? one.kind));
  };
  if (setting?.met === 'Probe') await lab.eventually(hasReacted, PATIENCE);
  return setting !== undefined;
}

interface Cure {
  /** If this comes true before a restart, none is needed. */
  mendedItself?: (pod: any) => Promise<boolean>;
  /** The work that the fault held up is done. */
  caughtUp?: () => Promise<boolean>;
}

/** Causes a fault in a healthy pod, and expects one restart that cures it. */
export async function cured(
  subject: Subject,
  cause: (pod: any) => Promise<void>,
  { mendedItself, caughtUp }: Cure = {},
): Promise<Passed> {
  const pod = await subject.workingPod();
  const opened = await incidentsFromNow(subject);
  const start = performance.now();
  await cause(pod);
  const incident = await lab.eventually(
    async () => {
      const incidents = await opened();
      if (restartsIn(incidents) === 0 && (await mendedItself?.(pod))) return undefined;
      const found = incidents.find((one) => restartsIn([one]) > 0);
      assert(found, `No restart. Incidents:\n${describe(incidents)}`);
      return found;
    },
    { ...PATIENCE, timeoutMs: 2 * PATIENCE.timeoutMs },
  );
  const evictedAfter = secondsSince(start);
  if (incident) await lab.eventually(async () => (await subject.pod()).metadata.uid !== pod.metadata.uid, PATIENCE);
  // Before any change of ours, which would make it look again.
  if (caughtUp) await lab.eventually(caughtUp, PATIENCE);
  await subject.answered();
  await subject.change();
  await subject.answered();
  const seconds = secondsSince(start);
  if (!incident) return { outcome: 'passed', remark: 'it reconnected, without a restart', seconds };

  const { spec, status } = await recovered(incident);
  assert.equal(restartsIn(await opened()), 1, describe(await opened()));
  return { outcome: 'passed', remark: `${spec.class} by ${status.evidence?.witness}`, evictedAfter, seconds };
}

interface Deafness extends Pick<Cure, 'caughtUp'> {
  /** Only the watch of this resource dies. */
  resource?: string;
  /** What it fails to hear. */
  meanwhile?: () => Promise<unknown>;
}

export function deadWatch(subject: Subject, { resource, meanwhile, caughtUp }: Deafness = {}): Promise<Passed> {
  const { proxy } = subject;
  const hold = async (pod: any): Promise<void> => {
    assert((await proxy.hold(pod, resource)) > 0, 'It has no watch open through the proxy');
    await meanwhile?.();
    if (caughtUp) await lab.consistently(async () => !(await caughtUp()), 3000);
  };
  // A pod that is being evicted closes its watches too.
  const mendedItself = async (pod: any): Promise<boolean> => {
    if ((await proxy.stillHeld(pod)) > 0) return false;
    const live = await lab.find(pod);
    return live !== undefined && !live.metadata.deletionTimestamp;
  };
  return cured(subject, hold, { mendedItself, caughtUp });
}
