import type { TargetKey, WatchPolicy } from '../api/policy.ts';
import type { NextAction, PolicyStatus, Verdict } from '../api/status-schema.ts';
import type { ReleaseResult } from '../model/gates.ts';
import type { Monotonic } from '../model/time.ts';
import type { Platform } from '../platform/platform.ts';
import type { Events } from '../platform/telemetry/events.ts';
import type { PolicyContext } from '../target/context.ts';
import type { Restarter } from '../target/disrupt.ts';
import type { Incidents } from '../target/incidents.ts';
import type { Ledger } from '../target/ledger.ts';

/** What the leader has. Its `kube` stops writing before the Lease can expire. */
export interface Services extends Platform {
  events: Events;
  ledger: Ledger;
  incidents: Incidents;
  restarter: Restarter;
}

export interface DutyReport {
  condition: Verdict;
  /** Parts of the status that this duty owns. They hold no counts or ages, which would make us churn. */
  status?: Pick<PolicyStatus, 'kinds' | 'tuning'>;
  nextAction?: NextAction;
  /** When to run again although nothing has changed. */
  deadline: Monotonic;
}

/** One job that the leader does for one policy. Calls never overlap. */
export interface Duty {
  /** Opens and keeps the duty's watches, and writes nothing. On a standby it runs instead of `reconcile`. */
  observe(context: PolicyContext): void;
  /** Runs after any change to the policy, the workload, its pods or the Lease's holder, and on `wake`. */
  reconcile(context: PolicyContext): Promise<DutyReport>;
  /**
   * Undoes what this duty did, from what the cluster holds: `reconcile` may never have run. `Removed`: the policy is
   * being deleted, or has lost its target. `Suspended`: it is suspended or cannot be evaluated for now.
   */
  release(policy: WatchPolicy, target: TargetKey, why: 'Removed' | 'Suspended'): Promise<ReleaseResult>;
  /** Frees watches and timers, and writes nothing. */
  close(): void;
}
