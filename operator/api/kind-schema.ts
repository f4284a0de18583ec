import { Type, type Static } from '@sinclair/typebox';
import {
  choice,
  dnsLabel,
  duration,
  expression,
  fieldPath,
  integer,
  kindReference,
  list,
  objectName,
  optional,
  qualifiedKey,
  record,
  rule,
  text,
  textMap,
} from './schema-parts.ts';

const Selector = record('Only objects with these labels count.', {
  matchLabels: optional(textMap('Labels that must have these values.')),
  matchExpressions: optional(
    list(
      'Requirements that must all hold.',
      record(
        'One requirement.',
        {
          key: qualifiedKey('The label.'),
          operator: choice('How to compare.', ['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: optional(list('The values, for In and NotIn.', Type.String({ maxLength: 63 }), 64)),
        },
        rule(
          "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
          'In and NotIn need values; Exists and DoesNotExist take none',
        ),
      ),
      16,
    ),
  ),
});
export type Selector = Static<typeof Selector>;

export const Progress = record(
  'How to tell that the controller has answered a change.',
  {
    signal: optional(
      choice('Auto uses whichever signal objects of the kind have shown working.', [
        'Auto',
        'ObservedGeneration',
        'Conditions',
        'LastHandled',
        'Heartbeat',
        'Deletion',
        'Expression',
        'None',
      ]),
    ),
    lastHandledAnnotation: optional(
      qualifiedKey('The annotation in which the controller keeps the state that it last handled.'),
    ),
    heartbeat: optional(
      record('A field that the controller refreshes on a timer.', {
        path: fieldPath('The field, such as status.reconciledAt.'),
        maxAge: duration('Longest that the field may stay unchanged.'),
      }),
    ),
    expression: optional(expression('CEL over `object`: true once the latest change is answered.')),
    finalizer: optional(text("The controller's finalizer. A deletion that it never answers is a stall.", 317)),
    canary: optional(
      record('Changes one object on a timer, to find a deaf watch while nothing else changes.', {
        name: objectName('The object.'),
        namespace: optional(dnsLabel("Its namespace. Default: the policy's.")),
        field: fieldPath('The annotation or spec field to write a time stamp into.'),
        echo: fieldPath('The field into which the controller copies that value.'),
        every: duration('Time between two changes.'),
      }),
    ),
  },
  {
    'x-kubernetes-validations': [
      {
        rule: "!has(self.signal) || self.signal != 'Heartbeat' || has(self.heartbeat)",
        message: 'signal Heartbeat needs heartbeat',
      },
      {
        rule: "!has(self.signal) || self.signal != 'Expression' || has(self.expression)",
        message: 'signal Expression needs expression',
      },
      {
        rule: "!has(self.signal) || self.signal != 'Deletion' || has(self.finalizer)",
        message: 'signal Deletion needs finalizer',
      },
    ],
  },
);
export type Progress = Static<typeof Progress>;

export const PauseMarker = record(
  'What tells the controller to leave an object alone.',
  {
    annotation: optional(qualifiedKey('An annotation.')),
    value: optional(
      text('The value of that annotation. Default: any value but "false" pauses, and "true" is written.'),
    ),
    field: optional(fieldPath('A boolean field, such as spec.suspend.')),
  },
  rule('has(self.annotation) != has(self.field)', 'needs either annotation or field'),
);
export type PauseMarker = Static<typeof PauseMarker>;

export const Nudge = record('A change that the controller honours as a request to reconcile.', {
  annotation: qualifiedKey('The annotation to write a time stamp into.'),
});
export type Nudge = Static<typeof Nudge>;

export const Owned = record("A kind that the object owns and that the object's condition mirrors.", {
  ...kindReference,
  condition: text("The owner's condition, such as Ready.", 316),
  ownedCondition: text('The condition on what it owns, such as Available.', 316),
  within: optional(duration('Longest that the two may disagree before both objects are nudged. Default: 3s.')),
});
export type Owned = Static<typeof Owned>;

const ChurnBudget = record('How often one object may be written.', {
  writes: integer('Writes allowed in each period.', 1, 1_000_000),
  per: duration('The period.'),
  burst: optional(integer('Writes allowed at once. Default: writes, and at least 20.', 1, 1_000_000)),
  action: optional(choice('What to do with an object over budget.', ['Damp', 'Pause', 'Report'], { default: 'Damp' })),
  dampPaths: optional(list('Status paths to hold back besides lastTransitionTime.', fieldPath('One path.'), 16)),
  pauseFor: optional(duration('How long action Pause holds an object. Default: 5m.')),
});
export type ChurnBudget = Static<typeof ChurnBudget>;

export const KindRule = record('One kind and the limits that hold for it.', {
  ...kindReference,
  namespaces: optional(
    list("Only objects in these namespaces count. Default: the target's own scope.", dnsLabel('A namespace.'), 256, {
      minItems: 1,
    }),
  ),
  selector: optional(Selector),
  ignoreWhen: optional(expression('CEL over `object`: true for objects that do not count.')),
  timeouts: optional(
    record('A timeout that is left out is not enforced.', {
      watch: optional(duration('Longest life of one watch connection.')),
      list: optional(
        duration('Time for the controller to fill its cache. Also the grace after each start (default 2m).'),
      ),
      reconcile: optional(duration('Longest that a change may wait for an answer.')),
    }),
  ),
  resyncPeriod: optional(duration('Longest time between two reconciles of an unchanged object.')),
  churnBudget: optional(ChurnBudget),
  progress: optional(Progress),
  nudge: optional(Nudge),
  pause: optional(PauseMarker),
  owns: optional(list('Finds lost wake-ups: a condition that is stale against what the object owns.', Owned, 4)),
});
export type KindRule = Static<typeof KindRule>;
