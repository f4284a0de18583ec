import { Type, type Static } from '@sinclair/typebox';
import { ChurnBudget } from './churn-schema.ts';
import {
  choice,
  dnsLabel,
  duration,
  expression,
  fieldPath,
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

export const Selector = record('Only objects with these labels count.', {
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
      choice(
        'Naming one promises that every change gets this answer, so one missing answer can justify a restart. Auto uses whichever signal objects of the kind have shown working, and promises nothing.',
        ['Auto', 'ObservedGeneration', 'Conditions', 'LastHandled', 'Heartbeat', 'Deletion', 'Expression', 'None'],
      ),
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
    finalizer: optional(text("The controller's finalizer. A deletion that it never answers is reported.", 317)),
    dueDate: optional(
      fieldPath('A time by which the controller acts and moves or removes it, such as status.renewalTime.'),
    ),
    request: optional(
      record(
        'A request to reconcile that the controller acknowledges. If `nudge` writes this field, probes read the echo.',
        {
          field: fieldPath('Where the request is written.'),
          echo: fieldPath('The field into which the controller copies that value.'),
        },
      ),
    ),
    objectTimeout: optional(
      list(
        'Fields in which an object allows its reconcile more time, such as spec.timeout. The first that is set counts.',
        fieldPath('One field.'),
        4,
      ),
    ),
    canary: optional(
      record('A probe of your own choosing: this object and field, at this pace.', {
        name: objectName('The object.'),
        namespace: optional(dnsLabel("Its namespace. Default: the policy's.")),
        field: fieldPath('The annotation or spec field to write a time stamp into.'),
        echo: fieldPath('The field into which the controller copies that value.'),
        every: duration('Time between two changes.'),
      }),
    ),
  },
  {
    'x-kubernetes-validations': Object.entries({
      Heartbeat: 'heartbeat',
      Expression: 'expression',
      Deletion: 'finalizer',
    }).map(([signal, field]) => ({
      rule: `!has(self.signal) || self.signal != '${signal}' || has(self.${field})`,
      message: `signal ${signal} needs ${field}`,
    })),
  },
);
export type Progress = Static<typeof Progress>;

export const PauseMarker = record(
  'What tells the controller to leave an object alone.',
  {
    annotation: optional(qualifiedKey('An annotation.')),
    label: optional(qualifiedKey('A label.')),
    value: optional(
      text('The value of that annotation or label. Default: any value but "false" pauses, and "true" is written.'),
    ),
    field: optional(fieldPath('A boolean field, such as spec.suspend.')),
  },
  rule(
    '(has(self.annotation) ? 1 : 0) + (has(self.label) ? 1 : 0) + (has(self.field) ? 1 : 0) == 1',
    'needs one of annotation, label and field',
  ),
);
export type PauseMarker = Static<typeof PauseMarker>;

export const Nudge = record(
  'A change that the controller honours as a request to reconcile. Naming one allows routine probes.',
  {
    annotation: qualifiedKey('The annotation to write a time stamp into.'),
  },
);
export type Nudge = Static<typeof Nudge>;

export const Owned = record("A kind that the object owns and that the object's condition mirrors.", {
  ...kindReference,
  condition: text("The owner's condition, such as Ready.", 316),
  ownedCondition: text('The condition on what it owns, such as Available.', 316),
  within: optional(duration('Longest that the two may disagree before both objects are nudged. Default: 3s.')),
});
export type Owned = Static<typeof Owned>;

export const KindRule = record('One kind and the limits that hold for it.', {
  ...kindReference,
  namespaces: optional(
    list(
      "Only objects in these namespaces count. Default: the target's own scope.",
      text('A namespace, or * for all.', 63, { pattern: '^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$' }),
      256,
      { minItems: 1 },
    ),
  ),
  namespaceSelector: optional({ ...Selector, description: 'Only objects in namespaces with these labels count.' }),
  selector: optional(Selector),
  ignoreWhen: optional(expression('CEL over `object`: true for objects that do not count.')),
  timeouts: optional(
    record('A timeout that is left out is not enforced.', {
      watch: optional(
        duration(
          'Longest that a dead watch may last. Met by a setting of the controller, or else by a probe in each quiet period.',
        ),
      ),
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
