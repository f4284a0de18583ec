import type { IncidentEvidence, ObjectEvidence } from '../../api/incident-schema.ts';
import { objectKey } from '../../api/objects.ts';
import type { WatchIncident } from '../../api/policy.ts';
import type { WallTime } from '../../model/time.ts';
import { colors } from '../output.ts';
import { age, counted, plain, table } from '../text.ts';

function steps({ spec, status }: WatchIncident): string[][] {
  const events = [
    {
      time: spec.startedAt,
      action: 'Found',
      message: `${spec.class}${spec.subject ? ` on ${spec.subject.kind}` : ''}`,
    },
    ...(status?.actions ?? []),
    ...(status?.endedAt ? [{ time: status.endedAt, action: status.outcome, message: '' }] : []),
  ];
  const start = Date.parse(spec.startedAt);
  return events.map(({ time, action, message }) => [time, `+${age(Date.parse(time) - start)}`, action, plain(message)]);
}

function churnLines(churn: IncidentEvidence['churn']): string[] {
  if (!churn) return [];
  return [
    `${churn.writesPerSecond} writes a second (${churn.pattern}) by ${churn.writers.join(', ') || 'nobody'}`,
    ...churn.paths.map((path) => `changes ${path}`),
    ...(churn.staleCrd ? [`the CRD ${churn.staleCrd} prunes ${churn.prunedFields?.join(', ')}`] : []),
  ];
}

function objectLine(object: ObjectEvidence): string {
  const { kind, detail, changedAt, changedBy } = object;
  const change = changedAt ? ` (changed at ${changedAt}${changedBy ? ` by ${changedBy}` : ''})` : '';
  return `${kind} ${objectKey(object)}: ${detail}${change}`;
}

function evidenceLines(evidence: IncidentEvidence): string[] {
  const { objects = [], objectCount = 0, metrics = [], witness, alibisRuledOut = [], suspect } = evidence;
  const saved = (['logs', 'dump'] as const).filter((field) => evidence[field]);
  return [
    ...(witness ? [`Witness: ${witness}`] : []),
    ...(alibisRuledOut.length > 0 ? [`Ruled out: ${alibisRuledOut.join(', ')}`] : []),
    ...(suspect ? [`It most likely hangs on ${suspect}`] : []),
    ...objects.map(objectLine),
    ...(objectCount > objects.length ? [`${counted(objectCount, 'object')} in all`] : []),
    ...metrics.map(({ series, value }) => `${series} ${value}`),
    ...churnLines(evidence.churn),
    ...saved.map((field) => `status.evidence.${field} is saved from pod ${evidence.pod}; add -o yaml to read it`),
  ];
}

export function describeIncident(incident: WatchIncident, now: WallTime): string[] {
  const { metadata, spec, status } = incident;
  const lasted = age((status?.endedAt ? Date.parse(status.endedAt) : now) - Date.parse(spec.startedAt));
  const state = status?.endedAt ? `${status.outcome} after ${lasted}` : `open for ${lasted}`;
  const evidence = evidenceLines(status?.evidence ?? {}).map((line) => `  ${plain(line)}`);
  return [
    `${colors.bold(objectKey(metadata))}: ${spec.class} in ${plain(`${spec.target.kind}/${spec.target.name}`)}, ${state}`,
    plain(status?.summary ?? ''),
    ...(status?.runbook ? [`Runbook: ${plain(status.runbook)}`] : []),
    '',
    colors.bold('Timeline'),
    ...table(steps(incident), '  '),
    ...(evidence.length > 0 ? ['', colors.bold('Evidence'), ...evidence] : []),
  ];
}
