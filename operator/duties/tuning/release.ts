// Takes a deleted policy's tuning away. Each call takes at most one step, and says what the next one waits for.
import type { Pod, Workload } from '../../api/objects.ts';
import { targetId, targetOf, type TargetKey, type WatchPolicy } from '../../api/policy.ts';
import { PODS } from '../../api/resources.ts';
import { formatSelector } from '../../api/selector.ts';
import { readOnlyHold, type RestoreGate, type TimedHold } from '../../model/gates.ts';
import { withKinds } from '../../model/kind-facts.ts';
import { accessTo } from '../../model/rights.ts';
import { earliest, plus, type Monotonic } from '../../model/time.ts';
import { changeReplacesPods, isLivePodOf, podsWanted, rollsOnChange, serviceAccountOf } from '../../model/workloads.ts';
import { errorMessage, hasCode } from '../../platform/kube/errors.ts';
import { readRecord, UnreadableRecord, type Edit, type TuningRecord } from '../../podspec/record.ts';
import { restore, stillHolds } from '../../podspec/restore.ts';
import { TargetAccess } from '../../target/access.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { DisruptionContext } from '../../target/disrupt.ts';
import { takeBackAll } from '../../target/set-aside.ts';
import type { Services } from '../duty.ts';
import { saveState, storedState } from './reconcile.ts';
import { adoptsUnseen, UNTRACEABLE, withoutAdopted } from './rules/adoption.ts';
import { isTunedAtAdmission, nextToDrain } from './rules/drain.ts';
import { handedOver } from './rules/state.ts';
import { finishWrite, readWorkload, writeTemplate } from './workload-writer.ts';

/** Tools that rename a policy may delete the old one a moment before they create the new one. */
const WAIT_FOR_SUCCESSOR_MS = 5000;
const POLL_MS = 1000;
/** No watch may be open, and the workload can go at any time. */
const LONGEST_SLEEP_MS = 30_000;
/** These may never open, so after this long the policy goes and the settings stay. The others are waited for. */
const PATIENCE_MS: Partial<Record<RestoreGate, number>> = {
  WorkInFlight: 3_600_000,
  NoReplacement: 3_600_000,
  DisruptionBudget: 60_000,
  Rollout: 60_000,
};

type RestoreHold = TimedHold<RestoreGate>;

export class Removal {
  readonly #services: Services;
  #policy: WatchPolicy;
  readonly #key: TargetKey;
  /** As last seen. None if the policy was deleted before we took the lead. */
  readonly #kinds: PolicyContext['kinds'];
  readonly #began: Monotonic;
  #waiting: { gate: RestoreGate; since: Monotonic } | undefined;
  #evictions = 0;

  constructor(services: Services, policy: WatchPolicy, kinds: PolicyContext['kinds']) {
    this.#services = services;
    this.#policy = policy;
    this.#key = targetOf(policy);
    this.#kinds = kinds;
    this.#began = services.clock.now();
  }

  /** Undefined once nothing is left to do. */
  async step(policy: WatchPolicy): Promise<RestoreHold | undefined> {
    this.#policy = policy;
    const { kube, ledger, events } = this.#services;
    const state = storedState(ledger, this.#key);
    const successor = this.#successor();
    if (successor)
      return void (await saveState(ledger, this.#key, state && handedOver(state, this.#policy, successor)));
    try {
      const workload = await readWorkload(kube, this.#key);
      const hold =
        workload && !workload.metadata.deletionTimestamp && (await this.#untune({ ...workload, kind: this.#key.kind }));
      if (hold) return hold;
    } catch (error) {
      // No retry cures these, and the finalizer must not keep the policy or its namespace for ever. The record stays.
      if (!(error instanceof UnreadableRecord || hasCode(error, 400, 403, 422))) throw error;
      events.record([this.#policy], 'Warning', 'NotRestored', errorMessage(error));
    }
    await saveState(ledger, this.#key, undefined);
    return undefined;
  }

  /** Another policy that will bring the target from our settings to its own, with one rollout or none. */
  #successor(): WatchPolicy | undefined {
    return this.#services.policies
      .values()
      .find(
        (other) =>
          other.metadata.uid !== this.#policy.metadata.uid &&
          !other.metadata.deletionTimestamp &&
          other.spec.mode !== 'Observe' &&
          targetId(targetOf(other)) === targetId(this.#key),
      );
  }

  async #untune(workload: Workload): Promise<RestoreHold | undefined> {
    const { kube, ledger, clock } = this.#services;
    const stored = readRecord(workload.metadata);
    const state = storedState(ledger, this.#key);
    if (!stored && !state) return undefined;
    await takeBackAll(kube, this.#key);
    const pods = await this.#livePods(workload);
    const record = stored && withoutAdopted(stored, workload);
    const ours = record?.edits.filter((edit) => stillHolds(workload.spec.template, edit)) ?? [];
    const isTuned = ours.length > 0 || pods.some(isTunedAtAdmission);
    if (this.#policy.spec.mode === 'Observe')
      return isTuned ? this.#leave(workload, 'Mode Observe replaces no pod.') : undefined;
    if (ours.length > 0 && adoptsUnseen(workload)) return this.#leave(workload, UNTRACEABLE);

    const retryAt = plus(this.#began, WAIT_FOR_SUCCESSOR_MS);
    if (isTuned && clock.now() < retryAt)
      return { gate: 'Successor', message: 'Another policy may be about to take the target over.', retryAt };
    const hold = (record && (await this.#restore(workload, pods, record, ours))) ?? (await this.#drain(workload, pods));
    return hold && this.#waitFor(workload, hold);
  }

  async #restore(
    workload: Workload,
    pods: Pod[],
    record: TuningRecord,
    ours: Edit[],
  ): Promise<RestoreHold | undefined> {
    const { kube, ledger, config, restarter, events, metrics, clock } = this.#services;
    const change = { template: restore(workload.spec.template, ours), record: { ...record, requests: [], edits: [] } };
    const rollOut = async (): Promise<boolean> => {
      const state = storedState(ledger, this.#key);
      if (state?.readinessNeedsLease && ours.length > 0)
        await saveState(ledger, this.#key, { ...state, restored: ours });
      return await writeTemplate(kube, this.#key, workload, change);
    };
    const readOnly = ours.length > 0 && readOnlyHold(this.#policy.spec, config.paused);
    if (readOnly) return { ...readOnly, retryAt: plus(clock.now(), LONGEST_SLEEP_MS) };
    if (ours.length > 0 && changeReplacesPods(workload)) {
      const hold = await restarter.disrupt(this.#context(workload, pods), { rollOut });
      if (hold) return hold;
    } else if (!(await rollOut())) {
      throw new Error(`${this.#key.name} changed while being restored`);
    }
    await finishWrite(kube, this.#key);
    if (ours.length === 0) return undefined;
    metrics.actionTaken(this.#policy, 'Restore');
    events.record(
      [workload],
      'Normal',
      'Restored',
      `Took out the settings of WatchPolicy ${this.#policy.metadata.name}`,
    );
    return undefined;
  }

  async #drain(workload: Workload, pods: Pod[]): Promise<RestoreHold | undefined> {
    const { ledger, restarter, clock } = this.#services;
    const next = nextToDrain(pods, workload, storedState(ledger, this.#key)?.restored);
    if (next === 'Done') return undefined;
    if (!rollsOnChange(workload))
      return this.#leave(workload, 'The workload is paused, or updates OnDelete.', 'PodsStillTuned');
    // One eviction to spare, for an old ReplicaSet's pod that wins the Lease.
    if (next !== 'Wait' && this.#evictions <= podsWanted(workload)) {
      const hold = await restarter.disrupt(this.#context(workload, pods), { evict: next });
      if (hold) return hold;
      this.#evictions++;
      this.#waiting = undefined;
    }
    return { gate: 'Rollout', message: 'The new pods are not Ready.', retryAt: plus(clock.now(), POLL_MS) };
  }

  #waitFor(workload: Workload, { gate, message, retryAt }: RestoreHold): RestoreHold | undefined {
    const now = this.#services.clock.now();
    if (this.#waiting?.gate !== gate) this.#waiting = { gate, since: now };
    if (now - this.#waiting.since >= (PATIENCE_MS[gate] ?? Infinity)) {
      return this.#leave(workload, message, readRecord(workload.metadata) ? 'NotRestored' : 'PodsStillTuned');
    }
    return { gate, message, retryAt: earliest(retryAt, plus(now, LONGEST_SLEEP_MS)) };
  }

  #leave(workload: Workload, why: string, reason: 'NotRestored' | 'PodsStillTuned' = 'NotRestored'): undefined {
    const where = reason === 'NotRestored' ? '' : ' in some pods until those are replaced';
    const message = `The settings of WatchPolicy ${this.#policy.metadata.name} stay${where}. ${why}`;
    this.#services.events.record([workload], 'Warning', reason, message);
  }

  async #livePods({ spec }: Workload): Promise<Pod[]> {
    const scope = { namespace: this.#key.namespace, labelSelector: formatSelector(spec.selector) };
    const pods: Pod[] = [];
    for await (const pod of this.#services.kube.list<Pod>(PODS, scope)) {
      if (isLivePodOf(this.#key, pod) && !pod.metadata.deletionTimestamp) pods.push(pod);
    }
    return pods;
  }

  /** The policy is no longer observed, so this is what its status remembers. */
  #context(workload: Workload, pods: Pod[]): DisruptionContext {
    const { kube, clock, profiles } = this.#services;
    const policy = this.#policy;
    const profile = profiles.get(policy.status?.target?.profile ?? '');
    const access = new TargetAccess(kube, clock, serviceAccountOf(workload));
    return {
      policy: profile ? { ...policy, spec: withKinds(policy.spec, profile) } : policy,
      target: { key: this.#key, profile: profile ?? {}, workload, pods: pods.map((pod) => ({ pod })) },
      kinds: this.#kinds,
      targetMay: (...request) => access.may(accessTo(...request)),
    };
  }
}
