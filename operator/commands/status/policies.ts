import { objectKey } from '../../api/objects.ts';
import { targetOf, type WatchPolicy } from '../../api/policy.ts';
import { conditionOf, type Condition } from '../../api/status-schema.ts';
import type { WallTime } from '../../model/time.ts';
import { contextCell, type InContext } from '../contexts.ts';
import { colors } from '../output.ts';
import { age, plain, table } from '../text.ts';
import { describeObservation, incidentsOf, kindsCovered, modeOf, modeSince, type Observation } from './observation.ts';
import type { View } from './view.ts';

const ASPECTS = ['Ready', 'Tuned', 'Responsive', 'WithinBudget'];
const COLUMNS = 'NAMESPACE POLICY TARGET MODE FOR COVERED READY TUNED RESPONSIVE WITHIN-BUDGET'.split(' ');
const TIMELINE_HINT = 'For a timeline: watchpolicy status incident/NAME -n NAMESPACE';
const PAINT = { True: colors.green, False: colors.red, Unknown: colors.yellow };

function conditionsOf({ status }: WatchPolicy): Condition[] {
  return ASPECTS.flatMap((aspect) => conditionOf(status, aspect) ?? []);
}

function targetName(policy: WatchPolicy): string {
  const { kind, name } = targetOf(policy);
  return `${kind}/${name}`;
}

function explain({ type, status, reason, message }: Condition): string {
  return `${type}=${PAINT[status](status)} (${plain(reason)}): ${plain(message)}`;
}

function staleness({ metadata, status }: WatchPolicy): string[] {
  if (status?.observedGeneration === metadata.generation) return [];
  return ['No operator has handled its latest version yet. If that lasts, check that one is running and selects it.'];
}

function nextAction({ status }: WatchPolicy): string[] {
  if (!status?.nextAction) return [];
  const { action, gate, message } = status.nextAction;
  return [`${colors.bold('Next:')} ${action}${gate ? `, held by ${plain(gate)}` : ''}. ${plain(message)}`];
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ['', colors.bold(title), ...lines.map((line) => `  ${line}`)];
}

function incidentLines({ incidents, context }: InContext<Pick<View, 'incidents'>>, now: WallTime): string[] {
  return incidents.flatMap(({ metadata, spec, status }) => [
    [
      ...contextCell({ context }),
      objectKey(metadata),
      spec.class,
      status?.outcome ?? 'Open',
      `began ${age(now - Date.parse(spec.startedAt))} ago`,
    ].join('   '),
    ...(status?.summary ? [`  ${plain(status.summary)}`] : []),
  ]);
}

function overviewRow(policy: WatchPolicy, now: WallTime): string[] {
  const aspects = ASPECTS.map((aspect) => conditionOf(policy.status, aspect)?.status);
  const { namespace, name } = policy.metadata;
  const since = modeSince(policy);
  const mode = [modeOf(policy), since ? age(now - Date.parse(since)) : '-', kindsCovered(policy)];
  return [namespace, name, targetName(policy), ...mode, ...aspects.map((is) => (is ? PAINT[is](is) : '-'))];
}

function observed({ metadata }: WatchPolicy, observations: Observation[], now: WallTime): string[] {
  const own = observations.find(
    ({ namespace, policy }) => namespace === metadata.namespace && policy === metadata.name,
  );
  return own ? describeObservation(own, now) : [];
}

/** `Unknown` is explained too: nothing is guarded while it lasts. */
function remarks(view: InContext<View>, now: WallTime): string[] {
  return view.policies.flatMap((policy) =>
    section([...contextCell(view), objectKey(policy.metadata)].join(' '), [
      ...staleness(policy),
      ...conditionsOf(policy)
        .filter(({ status }) => status !== 'True')
        .map(explain),
      ...nextAction(policy),
      ...observed(policy, view.observations, now),
    ]),
  );
}

/** One table for all the clusters. */
export function describeOverview(views: InContext<View>[], now: WallTime): string[] {
  const header = [...contextCell(views[0] ?? {}, 'CONTEXT'), ...COLUMNS];
  const rows = views.flatMap((view) =>
    view.policies.map((policy) => [...contextCell(view), ...overviewRow(policy, now)]),
  );
  const open = views.flatMap((view) => incidentLines(view, now));
  const calm = views.some(({ incidentsHidden }) => incidentsHidden) ? [] : ['', 'No incident is open.'];
  return [
    ...table([header, ...rows]),
    ...views.flatMap((view) => remarks(view, now)),
    ...section('Open incidents', open),
    ...(open.length > 0 ? ['', TIMELINE_HINT] : calm),
  ];
}

export function describePolicy(policy: WatchPolicy, { incidents, observations }: View, now: WallTime): string[] {
  const { target, kinds = [], tuning } = policy.status ?? {};
  const { leaseHolder: _uid, ...inferred } = target ?? {};
  const facts = Object.entries<string>(inferred).map(([name, value]) => `, ${name} ${plain(value)}`);
  const settings = (tuning?.settings ?? []).map(({ setting, value, met, detail }) =>
    [`${setting}=${value}`, met, detail].map(plain),
  );
  const method = tuning && settings.length > 0 ? [plain(`Method: ${tuning.method}. ${tuning.why ?? ''}`).trim()] : [];
  return [
    `${colors.bold(objectKey(policy.metadata))}: ${modeOf(policy)} on ${targetName(policy)}${facts.join('')}`,
    ...staleness(policy),
    ...nextAction(policy),
    ...observed(policy, observations, now),
    ...section('Conditions', conditionsOf(policy).map(explain)),
    ...section(
      'Kinds',
      table(kinds.map(({ kind, signal, coverage = '-', why }) => [kind, signal, coverage, why].map(plain))),
    ),
    ...section('Tuning', [...method, ...table(settings)]),
    ...section('Incidents', incidentLines({ incidents: incidentsOf(policy, incidents) }, now)),
  ];
}
