// Records each episode as a WatchIncident. They have no owner, so they outlive their policy and our release.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../api/field-path.ts';
import { fitToSchema } from '../api/fit.ts';
import { IncidentStatus, type IncidentEvidence, type IncidentAction } from '../api/incident-schema.ts';
import { POLICY_LABEL } from '../api/names.ts';
import { objectKey, type KubeObject } from '../api/objects.ts';
import { compareText } from '../api/order.ts';
import { targetOf, type WatchIncident, type WatchPolicy } from '../api/policy.ts';
import { INCIDENTS } from '../api/resources.ts';
import { sameIncident, type IncidentKey } from '../model/incident-key.ts';
import { listScopes } from '../model/reach.ts';
import { formatTime } from '../model/time.ts';
import { hasCode } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';
import type { Events } from '../platform/telemetry/events.ts';
import type { PolicyContext } from './context.ts';

export const MAX_PER_POLICY = 20;
const MAX_PER_NAMESPACE = 200;
const MAX_ACTIONS = 32;

/** Without the logs and the dump, which only the API server keeps. */
interface Known {
  name: string;
  spec: WatchIncident['spec'];
  status: IncidentStatus;
}

export interface IncidentUpdate {
  summary?: string;
  /** Merged field by field, and cut to the schema's limits. A field that is given as undefined is removed. */
  evidence?: IncidentEvidence;
  /** Drops the earlier evidence first, except for the logs, the dump and their pod. */
  replaceEvidence?: boolean;
  /** Dropped if it repeats the last one. */
  action?: Omit<IncidentAction, 'time'>;
}

type PolicyName = { namespace: string; name: string };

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
  /** Closes all that are open. The policy itself may be gone. */
  abandon(policy: PolicyName, message: string): Promise<void>;
  /** The keys of the policies that have open incidents. */
  policies(): string[];
}

function runbookOf({ class: name }: IncidentKey): string {
  return `docs/runbooks/${name.replace(/(?<=.)[A-Z]/g, '-$&').toLowerCase()}.md`;
}

function withoutBulk(status: IncidentStatus): IncidentStatus {
  if (status.outcome !== 'Open') return { outcome: status.outcome, summary: '' };
  const { logs: _logs, dump: _dump, ...evidence } = status.evidence ?? {};
  return { ...status, evidence, actions: status.actions ?? [] };
}

/** A merge patch that also removes the fields which are gone. */
function mergePatch(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after ?? null;
  const keys = Object.keys({ ...before, ...after });
  return Object.fromEntries(keys.map((key) => [key, mergePatch(before[key], after[key])]));
}

/** The first steps say how it began and the last how it stands. */
function appended(actions: IncidentAction[], action: IncidentAction): IncidentAction[] {
  const last = actions.at(-1);
  if (last?.action === action.action && last.message === action.message) return actions;
  return [...actions.toSpliced(MAX_ACTIONS / 2, Math.max(0, actions.length + 1 - MAX_ACTIONS)), action];
}

export async function loadIncidents(
  { kube, clock, config, metrics, log }: Platform,
  events: Events,
): Promise<Incidents> {
  const byNamespace = new Map<string, Known[]>();
  const knownIn = (namespace: string): Known[] => byNamespace.getOrInsert(namespace, []);
  for (const namespace of listScopes(config.managedNamespaces)) {
    try {
      for await (const { metadata, spec, status } of kube.list<WatchIncident>(INCIDENTS, { namespace })) {
        if (status) knownIn(metadata.namespace ?? '').push({ name: metadata.name, spec, status: withoutBulk(status) });
      }
    } catch (err) {
      // Deleting a managed namespace takes our Role with it.
      if (!namespace || !hasCode(err, 403)) throw err;
      log.warn({ namespace, err }, 'no rights in a managed namespace; if it is gone, take it out of managedNamespaces');
    }
  }
  const now = (): string => formatTime(clock.wall());
  const openOf = ({ metadata }: { metadata: PolicyName }): Known[] =>
    (byNamespace.get(metadata.namespace) ?? []).filter(
      ({ spec, status }) => spec.policy === metadata.name && status.outcome === 'Open',
    );
  /** Incidents whose last write has no known outcome. The same name is used again, so none is stored twice. */
  const unsaved = new WeakSet<Known>();

  async function save(namespace: string, known: Known, status: IncidentStatus, isNew: boolean): Promise<void> {
    const { name, spec } = known;
    const labels = { [POLICY_LABEL]: spec.policy.slice(0, 63).replace(/[-.]+$/, '') };
    const create = (): Promise<KubeObject> =>
      kube.create(INCIDENTS, { metadata: { name, namespace, labels }, spec, status });
    unsaved.add(known);
    try {
      await (isNew
        ? create()
        : kube.patch(INCIDENTS, { namespace, name }, { status: mergePatch(known.status, status) }));
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
      if (status.outcome === 'Open') await create();
    }
    unsaved.delete(known);
    known.status = withoutBulk(status);
  }

  function countOpen(policy: WatchPolicy): IncidentKey[] {
    const open = openOf(policy).map(({ spec }) => ({ class: spec.class, subject: spec.subject }));
    metrics.openIncidents(
      policy,
      open.map((key) => key.class),
    );
    return open;
  }

  async function end(
    namespace: string,
    known: Known,
    outcome: IncidentStatus['outcome'],
    message: string,
  ): Promise<void> {
    const actions = appended(known.status.actions ?? [], { time: now(), action: 'Verify', message });
    const status = fitToSchema(IncidentStatus, { ...known.status, outcome, endedAt: now(), actions });
    await save(namespace, known, status, false);
    log.info({ namespace, policy: known.spec.policy, incident: known.name, outcome }, message);
  }

  async function prune({ metadata: { namespace, name: policy } }: WatchPolicy): Promise<void> {
    const all = knownIn(namespace).sort((a, b) => compareText(a.spec.startedAt, b.spec.startedAt));
    const surplus = (incidents: Known[], limit: number): Known[] =>
      incidents.filter(({ status }) => status.outcome !== 'Open').slice(0, Math.max(0, incidents.length - limit));
    const own = all.filter(({ spec }) => spec.policy === policy);
    for (const known of new Set([...surplus(own, MAX_PER_POLICY), ...surplus(all, MAX_PER_NAMESPACE)])) {
      await kube.delete(INCIDENTS, { namespace, name: known.name });
      byNamespace.set(
        namespace,
        knownIn(namespace).filter((other) => other !== known),
      );
    }
  }

  function begin(policy: WatchPolicy, key: IncidentKey): Known {
    const { namespace, kind, name } = targetOf(policy);
    const stem = `${policy.metadata.name.slice(0, 200).replace(/[-.]+$/, '')}-${key.class.toLowerCase()}`;
    const nameAt = (time: number): string => `${stem}-${time.toString(36)}`;
    let time = Math.floor(clock.wall());
    while (knownIn(namespace).some((other) => other.name === nameAt(time))) time++;
    const subject = key.subject && { apiVersion: key.subject.apiVersion, kind: key.subject.kind };
    const spec = { class: key.class, policy: policy.metadata.name, target: { kind, name }, subject, startedAt: now() };
    const known: Known = {
      name: nameAt(time),
      spec,
      status: { outcome: 'Open', summary: key.class, evidence: {}, actions: [] },
    };
    knownIn(namespace).push(known);
    metrics.incidentOpened(policy, key.class);
    return known;
  }

  return {
    open: countOpen,

    policies: () =>
      [...byNamespace].flatMap(([namespace, all]) =>
        all
          .filter(({ status }) => status.outcome === 'Open')
          .map(({ spec }) => objectKey({ namespace, name: spec.policy })),
      ),

    async report(context, key, { summary, evidence, replaceEvidence, action }) {
      const { policy, target } = context;
      const existing = openOf(policy).find(({ spec }) => sameIncident(spec, key));
      const known = existing ?? begin(policy, key);
      const before = known.status;
      const actions = action ? appended(before.actions ?? [], { time: now(), ...action }) : before.actions;
      const kept = replaceEvidence ? { pod: before.evidence?.pod } : before.evidence;
      const status = fitToSchema(IncidentStatus, {
        ...before,
        runbook: runbookOf(key),
        summary: summary ?? before.summary,
        evidence: { ...kept, ...evidence },
        actions,
      });
      if (existing && !unsaved.has(known) && isDeepStrictEqual(status, before)) return;
      await save(policy.metadata.namespace, known, status, !existing);
      countOpen(policy);
      const objects = [policy, target.workload];
      const fields = { namespace: policy.metadata.namespace, policy: policy.metadata.name, incident: known.name };
      if (!existing) {
        log.warn({ ...fields, class: key.class }, status.summary);
        events.record(objects, 'Warning', key.class, status.summary);
      }
      if (action && actions !== before.actions) {
        log.info({ ...fields, action: action.action }, action.message);
        events.record(objects, 'Normal', action.action, action.message);
      }
      if (!existing)
        await prune(policy).catch((err: unknown) => log.warn({ ...fields, err }, 'could not delete old incidents'));
    },

    async close(policy, key, outcome, message) {
      const known = openOf(policy).find(({ spec }) => sameIncident(spec, key));
      if (!known) return;
      await end(policy.metadata.namespace, known, outcome, message);
      countOpen(policy);
      events.record([policy], outcome === 'Unhelped' ? 'Warning' : 'Normal', outcome, `${key.class}: ${message}`);
    },

    async abandon(metadata, message) {
      try {
        for (const known of openOf({ metadata })) await end(metadata.namespace, known, 'Abandoned', message);
      } catch (error) {
        // The namespace is being deleted, with our Role and its incidents.
        if (!hasCode(error, 403)) throw error;
      }
    },
  };
}
