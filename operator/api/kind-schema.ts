import * as Type from 'typebox';
import type { Static } from 'typebox';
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
  optionals,
  partial,
  qualifiedKey,
  record,
  rule,
  text,
  textMap,
} from './schema-parts.ts';

export const Selector = partial('Only objects with these labels count.', {
  matchLabels: textMap('Labels that must have these values.'),
  matchExpressions: list(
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
});
export type Selector = Static<typeof Selector>;

export const Progress = partial(
  'How to tell that the controller has answered a change.',
  {
    signal: choice(
      'Naming one promises that every change gets this answer, so one missing answer can justify a restart. Auto uses whichever signal objects of the kind have shown working, and promises nothing.',
      ['Auto', 'ObservedGeneration', 'Conditions', 'LastHandled', 'Heartbeat', 'Deletion', 'Expression', 'None'],
    ),
    lastHandledAnnotation: qualifiedKey('The annotation in which the controller keeps the state that it last handled.'),
    heartbeat: record('A field that the controller refreshes on a timer.', {
      path: fieldPath('The field, such as status.reconciledAt.'),
      maxAge: duration('Longest that the field may stay unchanged.'),
    }),
    expression: expression('CEL over `object`: true once the latest change is answered.'),
    finalizer: text("The controller's finalizer. A deletion that it never answers is reported.", 317),
    dueDate: fieldPath('A time by which the controller acts and moves or removes it, such as status.renewalTime.'),
    request: record(
      'A request to reconcile that the controller acknowledges. If `nudge` writes this field, probes read the echo.',
      {
        field: fieldPath('Where the request is written.'),
        echo: fieldPath('The field into which the controller copies that value.'),
      },
    ),
    objectTimeout: list(
      'Fields in which an object allows its reconcile more time, such as spec.timeout. The first that is set counts.',
      fieldPath('One field.'),
      4,
    ),
    canary: record('A probe of your own choosing: this object and field, at this pace.', {
      name: objectName('The object.'),
      namespace: optional(dnsLabel("Its namespace. Default: the policy's.")),
      field: fieldPath('The annotation or spec field to write a time stamp into.'),
      echo: fieldPath('The field into which the controller copies that value.'),
      every: duration('Time between two changes.'),
    }),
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

export const PauseMarker = partial(
  'What tells the controller to leave an object alone.',
  {
    annotation: qualifiedKey('An annotation.'),
    label: qualifiedKey('A label.'),
    value: text('The value of that annotation or label. Default: any value but "false" pauses, and "true" is written.'),
    field: fieldPath('A boolean field, such as spec.suspend.'),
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
  ...optionals({
    namespaces: list(
      "Only objects in these namespaces count. Default: the target's own scope.",
      text('A namespace, or * for all.', 63, { pattern: '^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$' }),
      256,
      { minItems: 1 },
    ),
    namespaceSelector: Type.With(Selector, { description: 'Only objects in namespaces with these labels count.' }),
    selector: Selector,
    ignoreWhen: expression('CEL over `object`: true for objects that do not count.'),
    timeouts: partial('A timeout that is left out is not enforced.', {
      watch: duration(
        'Longest that a dead watch may last. Met by a setting of the controller, or else by a probe in each quiet period.',
      ),
      list: duration('Time for the controller to fill its cache. Also the grace after each start (default 2m).'),
      reconcile: duration('Longest that a change may wait for an answer.'),
    }),
    resyncPeriod: duration('Longest time between two reconciles of an unchanged object.'),
    churnBudget: ChurnBudget,
    progress: Progress,
    nudge: Nudge,
    pause: PauseMarker,
    owns: list('Finds lost wake-ups: a condition that is stale against what the object owns.', Owned, 4),
  }),
});
export type KindRule = Static<typeof KindRule>;
