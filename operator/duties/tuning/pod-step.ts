// Replaces the pods that no rollout will, one at a time.
import type { Hold } from '../../model/gates.ts';
import { isSetAside } from '../../model/workloads.ts';
import { setAside, takeBack } from '../../target/set-aside.ts';
import { save, subjects, type Reconcile } from './reconcile.ts';
import { heldBy, rollingOut, type Pending } from './rules/pending.ts';
import type { Plan } from './rules/plan.ts';
import type { PodView } from './rules/pods.ts';
import { decidePods, podToTakeBack, replacingAfter, type PodAction, type PodFacts } from './rules/replacing.ts';

export class PodStep {
  /** The last pod that we acted on, as it was before. While the watch still shows that, it is behind. */
  #actedOn: string | undefined;

  /** Runs before every other step, so that nothing which holds those leaves a second pod running. */
  async endTrial(reconcile: Reconcile, plan: Plan, pods: PodView[]): Promise<Pending | undefined> {
    const aside = podToTakeBack(factsOf(reconcile, plan, pods));
    if (!aside) return undefined;
    await takeBack(reconcile.services.kube, aside.pod);
    this.#actedOn = versionOf(aside);
    return rollingOut(reconcile.workload);
  }

  async run(reconcile: Reconcile, plan: Plan, pods: PodView[]): Promise<Pending | undefined> {
    const waiting = rollingOut(reconcile.workload);
    if (pods.some((pod) => versionOf(pod) === this.#actedOn)) return waiting;
    const facts = factsOf(reconcile, plan, pods);
    const decision = decidePods(facts);
    if (decision.step === 'None') return undefined;
    if (decision.step === 'Wait') return decision.pending;
    const held = await replace(reconcile, facts, decision);
    if (!held) this.#actedOn = versionOf(decision.pod);
    return held ?? waiting;
  }
}

function versionOf({ pod }: PodView): string {
  return `${pod.metadata.uid}/${pod.metadata.deletionTimestamp}/${isSetAside(pod)}`;
}

function factsOf(reconcile: Reconcile, { method }: Plan, pods: PodView[]): PodFacts {
  const {
    services: { clock },
    context: { target, readOnly },
  } = reconcile;
  const times = { now: clock.now(), wall: clock.wall() };
  return { ...reconcile, ...times, method, pods, leaseHolder: target.lease?.holder, readOnly: readOnly !== undefined };
}

async function replace(reconcile: Reconcile, facts: PodFacts, action: PodAction): Promise<Pending | undefined> {
  const { services, context, state, image, workload } = reconcile;
  const {
    step,
    pod: { pod, name },
  } = action;

  async function prepare(): Promise<Hold<'SecondPod'> | undefined> {
    state.trial ??= { image, requests: [], proven: [], retired: [], before: 'Ready' };
    state.trial.replacing = replacingAfter(facts, action);
    if (step === 'Unblock') state.readinessNeedsLease = true;
    await save(reconcile);
    if (step !== 'SetAside') return undefined;
    // Every gate is open, so the eviction can follow as soon as the second pod has proved the settings.
    await setAside(services.kube, pod, workload);
    return { gate: 'SecondPod', message: `Pod ${name} runs on while a second pod tries the settings` };
  }

  const disruption = { evict: pod, rollback: step === 'Delete', beside: step === 'SetAside', prepare };
  const hold = await services.restarter.disrupt(context, disruption);
  if (hold && hold.gate !== 'SecondPod')
    return heldBy({ ...hold, gate: hold.gate }, `Would evict pod ${name} to apply the settings`);
  if (!hold && step !== 'Delete') services.metrics.actionTaken(reconcile.policy, 'Tune');
  const done =
    step === 'Delete' ? `Deleted pod ${name}, which tuning broke` : `Evicted pod ${name} to apply the settings`;
  services.events.record(subjects(reconcile), 'Normal', hold ? 'PodSetAside' : 'PodReplaced', hold?.message ?? done);
  return undefined;
}
