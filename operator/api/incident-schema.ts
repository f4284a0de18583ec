import * as Type from 'typebox';
import type { Static } from 'typebox';
import { ChurnEvidence } from './churn-schema.ts';
import { choice, kindReference, list, optional, partial, record, text, timestamp } from './schema-parts.ts';
import { MAX_MESSAGE } from './status-schema.ts';

export const INCIDENT_CLASSES = [
  'DeadWatch',
  'StuckWorker',
  'Unanswered',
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
  generation: optional(Type.Integer({ description: 'Its generation.' })),
  answeredGeneration: optional(Type.Integer({ description: 'The generation that the controller last answered.' })),
  changedAt: optional(timestamp('When it was last changed.')),
  changedBy: optional(text('The field manager that changed it.', 128)),
});
export type ObjectEvidence = Static<typeof ObjectEvidence>;

export const WITNESSES = ['Probe', 'Metrics', 'Lease', 'TotalSilence', 'Promise'] as const;
export const ALIBIS = ['Heard', 'Backlog', 'ObjectTimeout', 'OutsideCause'] as const;

export const IncidentEvidence = partial('What was seen, saved before any restart.', {
  witness: choice('What shows that the controller is at fault. Without one there is no restart.', WITNESSES),
  alibisRuledOut: list('The innocent explanations that were checked and do not hold.', choice('One.', ALIBIS), 4),
  suspect: text('The object on which a reconcile most likely hangs, as namespace/name.', 317),
  objectCount: Type.Integer({ description: 'How many objects were at fault.' }),
  objects: list('The first of them.', ObjectEvidence, 20),
  metrics: list(
    "The controller's own metrics.",
    record('One series.', {
      series: text('Name and labels.', 512),
      value: Type.Number({ description: 'Its value.' }),
    }),
    20,
  ),
  churn: ChurnEvidence,
  pod: text('The pod that the logs and the dump come from.'),
  logs: text('The log tail, with evidence.logs.', 32_768),
  dump: text('The goroutine or thread dump, with evidence.logs.', 131_072),
});
export type IncidentEvidence = Static<typeof IncidentEvidence>;

export const IncidentAction = record('One step.', {
  time: timestamp('When.'),
  action: choice('What.', ['Nudge', 'Damp', 'Throttle', 'Pause', 'Resume', 'Restart', 'Tune', 'Hold', 'Verify']),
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
  runbook: optional(text('The page of the manual that says what to do.')),
  endedAt: optional(timestamp('When it ended.')),
  evidence: optional(IncidentEvidence),
  actions: optional(list('The steps taken, oldest first.', IncidentAction, 32)),
});
export type IncidentStatus = Static<typeof IncidentStatus>;
