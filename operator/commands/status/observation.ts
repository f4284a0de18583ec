// What a policy has seen in Observe mode: the grounds for switching it to Enforce.
import type { IncidentClass, IncidentEvidence } from '../../api/incident-schema.ts';
import type { WatchIncident, WatchPolicy } from '../../api/policy.ts';
import type { PolicyStatus } from '../../api/status-schema.ts';
import { wasHeldBy } from '../../model/gates.ts';
import type { WallTime } from '../../model/time.ts';
import { MAX_PER_POLICY } from '../../target/incidents.ts';
import { age, counted, plain, table } from '../text.ts';

type Coverage = NonNullable<NonNullable<PolicyStatus['kinds']>[number]['coverage']>;

interface HeldRestart {
  time: string;
  incident: string;
  class: IncidentClass;
  kind: string | undefined;
  witness: NonNullable<IncidentEvidence['witness']>;
  outcome: string;
}

export interface Observation {
  namespace: string;
  policy: string;
  /** Undefined until an operator has handled the policy in this mode. */
  since: string | undefined;
  coverage: { kind: string; coverage: Coverage }[];
  /** The restarts that Enforce would have made. Undefined if the user may not read incidents. */
  restarts: HeldRestart[] | undefined;
  /** Its `Unanswered` incidents. Observe sends no probes, which in Enforce can be a witness. */
  unanswered: number;
  /** Older incidents may have been deleted to make room. */
  incomplete: boolean;
}

const COVERAGE_WORDS: Record<Coverage, string> = {
  All: 'all objects',
  Most: 'most objects',
  Some: 'only some objects',
  None: 'no object can be judged',
  NoObjects: 'has no objects',
};

export function incidentsOf({ metadata }: WatchPolicy, incidents: WatchIncident[]): WatchIncident[] {
  return incidents.filter(
    (incident) => incident.metadata.namespace === metadata.namespace && incident.spec.policy === metadata.name,
  );
}

export function modeOf({ spec }: WatchPolicy): 'Suspended' | 'Enforce' | 'Observe' {
  return spec.suspend ? 'Suspended' : (spec.mode ?? 'Enforce');
}

/** The status lags behind the spec, and may still date the mode before this one. */
export function modeSince(policy: WatchPolicy): string | undefined {
  return policy.status?.mode?.name === modeOf(policy) ? policy.status.mode.since : undefined;
}

function coverageOf({ status }: WatchPolicy): Observation['coverage'] {
  return (status?.kinds ?? []).flatMap(({ kind, coverage }) => (coverage ? { kind, coverage } : []));
}

/** Such as `2/3`: of the kinds that have objects, those in which most or all can be judged. */
export function kindsCovered(policy: WatchPolicy): string {
  const kinds = coverageOf(policy).filter(({ coverage }) => coverage !== 'NoObjects');
  const covered = kinds.filter(({ coverage }) => coverage === 'All' || coverage === 'Most');
  return kinds.length > 0 ? `${covered.length}/${kinds.length}` : '-';
}

function heldRestart({ metadata, spec, status }: WatchIncident, since: string | undefined): HeldRestart | [] {
  const hold = status?.actions?.findLast((action) => wasHeldBy(action, 'Observe'));
  const witness = status?.evidence?.witness;
  if (!status || !hold || !witness || (since && Date.parse(hold.time) < Date.parse(since))) return [];
  const { outcome } = status;
  return { time: hold.time, incident: metadata.name, class: spec.class, kind: spec.subject?.kind, witness, outcome };
}

/** One for each policy in Observe mode. Pass no incidents if they are hidden. */
export function observations(policies: WatchPolicy[], incidents: WatchIncident[] | undefined): Observation[] {
  const byNamespace = Map.groupBy(incidents ?? [], ({ metadata }) => metadata.namespace);
  return policies
    .filter((policy) => modeOf(policy) === 'Observe')
    .map((policy) => {
      const { namespace, name } = policy.metadata;
      const own = incidentsOf(policy, byNamespace.get(namespace) ?? []);
      const since = modeSince(policy);
      const restarts = own.flatMap((incident) => heldRestart(incident, since));
      return {
        namespace,
        policy: name,
        since,
        coverage: coverageOf(policy),
        restarts: incidents && restarts.sort((a, b) => a.time.localeCompare(b.time)),
        unanswered: own.filter(({ spec }) => spec.class === 'Unanswered' && spec.startedAt >= (since ?? '')).length,
        incomplete: own.length >= MAX_PER_POLICY,
      };
    });
}

function describeRestarts({ restarts, unanswered, incomplete }: Observation): string[] {
  if (!restarts) return ['You may not read its incidents, which say what Enforce would have done.'];
  const rows = restarts.map(({ time, incident, class: found, kind, witness, outcome }) => [
    time,
    kind ? `${found} on ${plain(kind)}` : found,
    `witness: ${witness}`,
    outcome === 'Recovered' ? 'recovered without it' : outcome.toLowerCase(),
    `incident/${incident}`,
  ]);
  return [
    rows.length > 0
      ? `Enforce would have restarted it for ${counted(rows.length, 'incident')}:`
      : 'Enforce would have made no restart.',
    ...table(rows, '  '),
    ...(unanswered > 0
      ? [
          `${counted(unanswered, 'other incident')} had no witness. A probe, which only Enforce sends, might have given one.`,
        ]
      : []),
    ...(incomplete ? [`Only its last ${MAX_PER_POLICY} incidents are kept, so there may have been more.`] : []),
  ];
}

export function describeObservation(observation: Observation, now: WallTime): string[] {
  const { since, coverage } = observation;
  if (!since) return ['It has not begun to observe.'];
  const kinds = coverage.map((each) => `${plain(each.kind)} (${COVERAGE_WORDS[each.coverage]})`);
  const covers = kinds.length > 0 ? `Covers ${kinds.join(', ')}.` : 'It judges the answers of no kind.';
  return [`Observed for ${age(now - Date.parse(since))}. ${covers}`, ...describeRestarts(observation)];
}
