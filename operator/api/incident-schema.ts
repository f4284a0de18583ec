import { Type, type Static } from '@sinclair/typebox';
import { choice, kindReference, list, optional, record, text, timestamp } from './schema-parts.ts';
import { MAX_MESSAGE } from './status-schema.ts';

export const INCIDENT_CLASSES = [
  'DeadWatch',
  'StuckWorker',
  'LostWakeup',
  'Leaderless',
  'StartupFailure',
  'ExternalCause',
  'HotLoop',
] as const;
export type IncidentClass = (typeof INCIDENT_CLASSES)[number];

const ObjectEvidence = record('One object at fault.', {
  kind: text('Its kind.'),
  namespace: optional(text('Its namespace.')),
  name: text('Its name.'),
  detail: text('What is wrong with it: paths, never values.', 512),
});
export type ObjectEvidence = Static<typeof ObjectEvidence>;

export const IncidentEvidence = record('What was seen, saved before any restart.', {
  objectCount: optional(Type.Integer({ description: 'How many objects were at fault.' })),
  objects: optional(list('The first of them.', ObjectEvidence, 20)),
  metrics: optional(
    list(
      "The controller's own metrics.",
      record('One series.', {
        series: text('Name and labels.', 512),
        value: Type.Number({ description: 'Its value.' }),
      }),
      20,
    ),
  ),
  churn: optional(
    record('The loop.', {
      writesPerSecond: Type.Number({ description: 'The rate when it was found.' }),
      pattern: choice('What changes.', [
        'TimestampOnly',
        'ChangingMessage',
        'WriterConflict',
        'RealProgress',
        'NoWrites',
      ]),
      paths: list('The paths that change.', text('A path.', 512), 20),
      writers: list('The field managers that write them.', text('A field manager.', 128), 8),
      staleCrd: optional(text('The CRD that prunes a field which the controller writes.')),
      prunedFields: optional(list('The fields that it prunes.', text('A path.', 512), 20)),
    }),
  ),
  pod: optional(text('The pod that the logs and the dump come from.')),
  logs: optional(text('The log tail, with evidence.logs.', 32_768)),
  dump: optional(text('The goroutine or thread dump, with evidence.logs.', 131_072)),
});
export type IncidentEvidence = Static<typeof IncidentEvidence>;

export const IncidentAction = record('One step.', {
  time: timestamp('When.'),
  action: choice('What.', ['Nudge', 'Damp', 'Pause', 'Resume', 'Restart', 'Hold', 'Verify']),
  message: text('What was done, or which gate held it.', MAX_MESSAGE),
});
export type IncidentAction = Static<typeof IncidentAction>;

export const IncidentSpec = record('What the episode is about.', {
  class: choice('The kind of failure.', INCIDENT_CLASSES),
  policy: text('The WatchPolicy that found it.'),
  target: record("The controller's workload.", { kind: text('Its kind.'), name: text('Its name.') }),
  subject: optional(record('The kind concerned.', kindReference)),
  startedAt: timestamp('When it was found.'),
});
export type IncidentSpec = Static<typeof IncidentSpec>;

export const IncidentStatus = record('The evidence, the actions and the outcome.', {
  outcome: choice(
    'Recovered: the fault is gone. Unhelped: a restart did not cure it. Abandoned: it is no longer watched.',
    ['Open', 'Recovered', 'Unhelped', 'Abandoned'],
  ),
  summary: text('The cause and what to do.', MAX_MESSAGE),
  endedAt: optional(timestamp('When it ended.')),
  evidence: optional(IncidentEvidence),
  actions: optional(list('The steps taken, oldest first.', IncidentAction, 32)),
});
export type IncidentStatus = Static<typeof IncidentStatus>;
