import type { Logger } from 'pino';
import type { IncidentAction, IncidentClass, IncidentEvidence, IncidentStatus } from '../api/incident-schema.ts';
import type { KindRule } from '../api/kind-schema.ts';
import type { Container, KindReference, KubeObject, Pod, Workload } from '../api/objects.ts';
import type { TargetKey, WatchPolicy } from '../api/policy.ts';
import type { Condition, NextAction, PolicyStatus } from '../api/status-schema.ts';
import type { Config } from '../config.ts';
import type { AccessRequest, Kube, Resource, Watches } from '../kube/contract.ts';
import type { TargetAccess } from '../observe/access.ts';
import type { KindFacts, Profile, Profiles } from '../profiles/contract.ts';
import type { Clock } from '../runtime/contract.ts';
import type { Events, Metrics } from '../telemetry/contract.ts';

/** What every replica has, leading or not. */
export interface Platform {
  config: Config;
  kube: Kube;
  watches: Watches;
  clock: Clock;
  log: Logger;
  profiles: Profiles;
  metrics: Metrics;
  /** This release's policies, by `objectKey`. */
  policies: ReadonlyMap<string, WatchPolicy>;
}

/** What the leader has. Its `kube` stops writing before the Lease can expire. */
export interface Services extends Platform {
  events: Events;
  ledger: Ledger;
  incidents: Incidents;
  restarter: Restarter;
}

export interface TargetPod {
  pod: Pod;
  name: string;
  ready: boolean;
  terminating: boolean;
  /** Clock.now() at which the controller's container last started; undefined while it is not running. */
  runningSince: number | undefined;
}

export interface TargetLease {
  namespace: string;
  name: string;
  /** The target's pod that holds it, if any does. */
  holder: string | undefined;
  /** Clock.now() at which we saw the holder change. */
  heldSince: number;
  /** Clock.now() at which we saw the record change. The holder's own time stamps are never trusted. */
  changedAt: number;
  durationMs: number;
  /** As the holder wrote it; only ever compared with itself. */
  renewTime: string;
  /** We saw its present holder renew it. */
  alive: boolean;
  /** The policy names it, or one of the present pods has held and renewed it. A leftover Lease is neither. */
  inUse: boolean;
  /** The pod that held it last, if that is still there. */
  lastHolder: string | undefined;
}

export interface Target {
  key: TargetKey;
  /** Without managedFields: read it live before writing it. */
  workload: Workload;
  container: Container;
  profile: Profile;
  version: string | undefined;
  serviceAccount: string;
  pods: TargetPod[];
  lease: TargetLease | undefined;
  rollingOut: boolean;
  /** Clock.now() from which our view of all this has been unbroken. */
  observedSince: number;
}

/** One kind of the policy, which exists and which the target's ServiceAccount may itself list. */
export interface WatchedKind {
  rule: KindRule;
  resource: Resource;
  /** The profile's facts, with the policy's on top. */
  facts: KindFacts;
  /** Pass these to `Watches.cache`. Undefined: all. */
  namespaces: string[] | undefined;
  /** Whether the policy or the target's flags name the scope. If not, it may hold objects that others handle. */
  scopeKnown: boolean;
  /** Applies the selectors and `ignoreWhen`. */
  counts(object: KubeObject): boolean;
  /** Whether `counts` needs more than metadata. */
  countsNeedsBody: boolean;
  isPaused(object: KubeObject): boolean;
}

export interface PolicyContext {
  policy: WatchPolicy;
  target: Target;
  /** Each entry keeps its identity until something about it changes, so a duty can key its caches by it. */
  kinds: WatchedKind[];
  /** Lists that the policy asks for and that RBAC forbids the target. We do not watch those either. */
  denied: { rule: KindRule; request: AccessRequest }[];
  /** Whether our watch of some kind that exists is not live. */
  blind: boolean;
  /** Why nothing may be changed now: mode Observe or the global pause. Undoing our own changes is always allowed. */
  readOnly: Hold | undefined;
  access: TargetAccess;
  /** Whether the target's ServiceAccount may do this itself. Ask before each write to an object that it handles. */
  targetMay(verb: string, resource: Resource, namespace: string | undefined, subresource?: string): Promise<boolean>;
}

export interface Hold {
  gate: string;
  message: string;
}

export interface DutyReport {
  condition: Pick<Condition, 'status' | 'reason' | 'message'>;
  /** Parts of the status that this duty owns. They hold no counts or ages, which would make us churn. */
  status?: Pick<PolicyStatus, 'kinds' | 'tuning'>;
  nextAction?: NextAction;
}

/** Asks for a reconcile of this policy, now or after a delay. The earliest request wins, and each reconcile clears it. */
export type Wake = (afterMs?: number) => void;

/** One job that the leader does for one policy. Calls never overlap. */
export interface Duty {
  /** Runs after any change to the policy, the workload, its pods or the Lease's holder, and on `wake`. */
  reconcile(context: PolicyContext): Promise<DutyReport>;
  /**
   * Undoes what this duty did, from what the cluster holds: `reconcile` may never have run. `Removed`: the policy is
   * being deleted, or has lost its target. `Suspended`: it is suspended or cannot be evaluated for now.
   */
  release(policy: WatchPolicy, target: TargetKey, why: 'Removed' | 'Suspended'): Promise<void>;
  /** Frees watches and timers, and writes nothing. */
  close(): void;
}

/** Durable state for each target, in a ConfigMap in our namespace that outlives policies, incidents and releases. */
export interface Ledger {
  read<T>(target: TargetKey, section: string): T | undefined;
  /** Compare and swap; `change` may run again. Undefined drops the section, and an equal value writes nothing. */
  update<T>(target: TargetKey, section: string, change: (current: T | undefined) => T | undefined): Promise<void>;
  /** That section for every target that has it. */
  all<T>(section: string): { target: TargetKey; value: T }[];
}

/** A policy has at most one open incident for each class and subject. */
export interface IncidentKey {
  class: IncidentClass;
  subject?: KindReference;
}

export interface IncidentUpdate {
  summary?: string;
  /** Merged field by field, and cut to the schema's limits. */
  evidence?: IncidentEvidence;
  /** Dropped if it repeats the last one. */
  action?: Omit<IncidentAction, 'time'>;
}

/** Also records the Events and metrics. Writes nothing when nothing differs. */
export interface Incidents {
  open(policy: WatchPolicy): IncidentKey[];
  /** Opens the incident, or updates the open one. */
  report(context: PolicyContext, key: IncidentKey, update: IncidentUpdate): Promise<void>;
  /** Does nothing if none is open. */
  close(
    policy: WatchPolicy,
    key: IncidentKey,
    outcome: Exclude<IncidentStatus['outcome'], 'Open'>,
    message: string,
  ): Promise<void>;
}

/**
 * `Rollout`: a template change, held by readOnly, the cluster-wide cap and work in flight.
 * `Replace`: an eviction that brings tuning to a running pod, also held by windows and disruption budgets.
 */
export type Disruption = 'Rollout' | 'Replace';

export interface Restarter {
  /** What would hold it now. The policy is woken when that may have changed. */
  hold(context: PolicyContext, disruption: Disruption): Promise<Hold | undefined>;
  /** Checks the gates and, if none holds, counts one disruption against the cluster-wide cap. */
  admit(context: PolicyContext, disruption: Disruption): Promise<Hold | undefined>;
  /** Evicts this very pod. A PodDisruptionBudget's refusal comes back as a hold. */
  evict(pod: Pod): Promise<Hold | undefined>;
}
