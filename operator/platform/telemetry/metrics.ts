// Every series that we export. docs/monitoring.md lists them. No label names a watched object.
import { Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';
import { INCIDENT_CLASSES, type IncidentClass } from '../../api/incident-schema.ts';
import { objectKey } from '../../api/objects.ts';
import type { WatchPolicy } from '../../api/policy.ts';
import { PolicyStatus } from '../../api/status-schema.ts';
import type { AdmissionHandlers } from '../../model/admission.ts';
import { addProcessMetrics } from './process-metrics.ts';

const ACTIONS = ['Tune', 'Restore', 'Rollback', 'Nudge', 'Probe', 'Damp', 'Throttle', 'Pause', 'Restart'] as const;
// Prometheus gives `namespace` to the scraped pod, so the policy's has a label of its own.
const POLICY = ['policy_namespace', 'policy'];
const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];

type Labels = Record<string, string>;

function labelsOf({ metadata }: WatchPolicy): Labels {
  return { policy_namespace: metadata.namespace, policy: metadata.name };
}

/** A gauge whose labels carry a policy's state, so each new state must replace the series of the last. */
class StateSeries {
  readonly #gauge: Gauge<string>;
  readonly #current = new Map<string, Labels[]>();

  constructor(gauge: Gauge<string>) {
    this.#gauge = gauge;
  }

  replace(policy: WatchPolicy, states: Labels[]): void {
    const key = objectKey(policy.metadata);
    for (const labels of this.#current.get(key) ?? []) this.#gauge.remove(labels);
    const series = states.map((state) => ({ ...labelsOf(policy), ...state }));
    for (const labels of series) this.#gauge.set(labels, 1);
    if (series.length > 0) this.#current.set(key, series);
    else this.#current.delete(key);
  }

  clear(): void {
    this.#gauge.reset();
  }
}

export class Metrics {
  readonly registry = new Registry();
  readonly #conditions = new StateSeries(
    this.#gauge('policy_condition', '1 for each current condition.', [...POLICY, 'condition', 'status', 'reason']),
  );
  readonly #held = new StateSeries(
    this.#gauge('action_held', '1 while a gate holds a planned action.', [...POLICY, 'action', 'gate']),
  );
  readonly #open = this.#gauge('open_incidents', 'Incidents that are open.', [...POLICY, 'class']);
  readonly #incidents = this.#counter('incidents_total', 'Incidents opened.', [...POLICY, 'class']);
  readonly #actions = this.#counter('actions_total', 'Actions taken.', [...POLICY, 'action']);
  readonly #reconcile = this.#timer('reconcile_duration_seconds', 'Time for one reconcile of a policy.', ['result']);
  readonly #verdictDelay = this.#timer('verdict_delay_seconds', 'How long after its deadline a verdict came.', []);
  readonly #admission = this.#timer('admission_duration_seconds', 'Time to answer an admission request.', [
    'hook',
    'changed',
  ]);
  readonly #watchLive = this.#gauge('watch_live', "Whether the operator's own watch of a kind is live.", ['kind']);
  readonly #leader = this.#gauge('leader', 'Whether this replica leads.', []);

  constructor() {
    addProcessMetrics(this.registry);
  }

  /** The policy's conditions and held action as they now stand. */
  policyStatus(policy: WatchPolicy, { conditions = [], nextAction }: PolicyStatus): void {
    const states = conditions.map(({ type, status, reason }) => ({ condition: type, status, reason }));
    this.#conditions.replace(policy, states);
    this.#held.replace(policy, nextAction?.gate ? [{ action: nextAction.action, gate: nextAction.gate }] : []);
    // increase() misses the first step of a counter that it never saw at 0.
    for (const action of ACTIONS) this.#actions.inc({ ...labelsOf(policy), action }, 0);
    for (const name of INCIDENT_CLASSES) this.#incidents.inc({ ...labelsOf(policy), class: name }, 0);
  }

  policyRemoved(policy: WatchPolicy): void {
    this.#conditions.replace(policy, []);
    this.#held.replace(policy, []);
    for (const action of ACTIONS) this.#actions.remove({ ...labelsOf(policy), action });
    for (const name of INCIDENT_CLASSES) {
      this.#incidents.remove({ ...labelsOf(policy), class: name });
      this.#open.remove({ ...labelsOf(policy), class: name });
    }
  }

  openIncidents(policy: WatchPolicy, classes: IncidentClass[]): void {
    for (const name of INCIDENT_CLASSES) {
      this.#open.set({ ...labelsOf(policy), class: name }, classes.filter((open) => open === name).length);
    }
  }

  incidentOpened(policy: WatchPolicy, name: IncidentClass): void {
    this.#incidents.inc({ ...labelsOf(policy), class: name });
  }

  actionTaken(policy: WatchPolicy, action: (typeof ACTIONS)[number]): void {
    this.#actions.inc({ ...labelsOf(policy), action });
  }

  reconciled(seconds: number, failed: boolean): void {
    this.#reconcile.observe({ result: failed ? 'error' : 'ok' }, seconds);
  }

  verdictDelay(seconds: number): void {
    this.#verdictDelay.observe(seconds);
  }

  admissionHandled(hook: keyof AdmissionHandlers, changed: boolean, seconds: number): void {
    this.#admission.observe({ hook, changed: String(changed) }, seconds);
  }

  watchLive(kind: string, live: boolean): void {
    this.#watchLive.set({ kind }, Number(live));
  }

  leading(leader: boolean): void {
    this.#leader.set(Number(leader));
    if (leader) return;
    // Only the leader knows these. A former leader's would keep alerts firing.
    this.#conditions.clear();
    this.#held.clear();
    this.#open.reset();
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge<string> {
    return new Gauge({ name: `watchpolicy_${name}`, help, labelNames, registers: [this.registry] });
  }

  #counter(name: string, help: string, labelNames: string[]): Counter<string> {
    return new Counter({ name: `watchpolicy_${name}`, help, labelNames, registers: [this.registry] });
  }

  #timer(name: string, help: string, labelNames: string[]): Histogram<string> {
    return new Histogram({
      name: `watchpolicy_${name}`,
      help,
      labelNames,
      buckets: SECONDS,
      registers: [this.registry],
    });
  }
}
