import * as Type from 'typebox';
import type { Static } from 'typebox';
import { choice, duration, fieldPath, integer, list, optional, record, text } from './schema-parts.ts';

export const MAX_DAMP_PATHS = 16;

export const ChurnBudget = record('How often one object may be written.', {
  writes: integer('Writes allowed in each period.', 1, 1_000_000),
  per: duration('The period.'),
  burst: optional(integer('Writes allowed at once. Default: writes, and at least 20.', 1, 1_000_000)),
  action: optional(
    choice('What to do with an object over budget.', ['Damp', 'Throttle', 'Pause', 'Report'], { default: 'Damp' }),
  ),
  dampPaths: optional(
    list(
      'Status paths to hold back besides lastTransitionTime and the order of lists.',
      fieldPath('One path.'),
      MAX_DAMP_PATHS,
    ),
  ),
  pauseFor: optional(duration('How long action Pause holds an object. Default: 5m.')),
});

export type ChurnBudget = Static<typeof ChurnBudget>;

export const ChurnEvidence = record('The loop.', {
  writesPerSecond: Type.Number({ description: 'The rate when it was found.' }),
  pattern: choice('What changes.', [
    'TimestampOnly',
    'OrderOnly',
    'ChangingMessage',
    'WriterConflict',
    'Cycle',
    'Recreation',
    'EventFlood',
    'RealProgress',
    'NoWrites',
  ]),
  paths: list('The paths that change.', text('A path.', 512), 20),
  writers: list('The field managers that write them.', text('A field manager.', 128), 8),
  dampPaths: optional(
    list('The value of churnBudget.dampPaths that would end the loop.', text('A path.', 512), MAX_DAMP_PATHS),
  ),
  staleCrd: optional(text('The CRD that prunes a field which the controller writes.')),
  prunedFields: optional(list('The fields that it prunes.', text('A path.', 512), 20)),
});
