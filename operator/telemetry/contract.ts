import type { IncidentClass } from '../api/incident-schema.ts';
import type { KubeObject } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import type { PolicyStatus } from '../api/status-schema.ts';

export type ActionName = 'Tune' | 'Restore' | 'Rollback' | 'Nudge' | 'Damp' | 'Pause' | 'Restart';

/** No label names a watched object. */
export interface Metrics {
  /** The policy's conditions and held action as they now stand. */
  policyStatus(policy: WatchPolicy, status: PolicyStatus): void;
  policyRemoved(policy: WatchPolicy): void;
  incidentOpened(policy: WatchPolicy, incidentClass: IncidentClass): void;
  openIncidents(policy: WatchPolicy, classes: IncidentClass[]): void;
  actionTaken(policy: WatchPolicy, action: ActionName): void;
  reconciled(seconds: number, failed: boolean): void;
  /** How long after its deadline a verdict came. */
  verdictDelay(seconds: number): void;
  admissionHandled(hook: 'damp' | 'tune', changed: boolean, seconds: number): void;
  watchLive(kind: string, live: boolean): void;
  leading(leader: boolean): void;
}

export interface Events {
  /** Puts an Event on each object, which must carry apiVersion and kind. Never throws and never blocks. */
  record(objects: KubeObject[], type: 'Normal' | 'Warning', reason: string, message: string): void;
}
