import * as Type from 'typebox';
import type { Static } from 'typebox';
import { choice, kindReference, list, optional, partial, record, text, timestamp } from './schema-parts.ts';

export const MAX_MESSAGE = 2048;

const Condition = record('One aspect of the state.', {
  type: text('Ready, Tuned, Responsive or WithinBudget; Reconciling and Stalled appear only while true.'),
  status: choice('Whether it holds.', ['True', 'False', 'Unknown']),
  reason: text('The cause, in one word.'),
  message: text('The cause and what to do.', MAX_MESSAGE),
  observedGeneration: Type.Integer({ description: 'The generation that this describes.' }),
  lastTransitionTime: timestamp('When status last changed.'),
});
export type Condition = Static<typeof Condition>;
/** What a condition says, before it is named and dated. */
export type Verdict = Pick<Condition, 'status' | 'reason' | 'message'>;

export function conditionOf(status: { conditions?: Condition[] } | undefined, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

const SettingStatus = record('One setting that the policy asks for.', {
  setting: text('watchTimeout, listTimeout, resyncPeriod, or the flag or variable.', 317),
  value: Type.String({ description: 'The value asked for.' }),
  met: choice('How it is met.', ['Flag', 'Env', 'Module', 'Nudge', 'Probe', 'Unsupported', 'Refused', 'Reverted']),
  detail: text('The argument or variable that was set, or why none was.', MAX_MESSAGE),
});
export type SettingStatus = Static<typeof SettingStatus>;

const NextAction = record('What is planned, and what holds it.', {
  action: choice('The action.', ['Tune', 'Nudge', 'Damp', 'Throttle', 'Pause', 'Restart', 'Restore']),
  gate: optional(text('The gate that holds it.')),
  message: text('Why, and until when.', MAX_MESSAGE),
});
export type NextAction = Static<typeof NextAction>;

export const PolicyStatus = partial(
  'What the operator found. Written only when it changes.',
  {
    observedGeneration: Type.Integer({ description: 'The generation last reconciled.', default: -1 }),
    conditions: list('The state, by aspect.', Condition, 8, {
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    }),
    mode: record('The mode in force.', {
      name: choice('The mode.', ['Enforce', 'Observe']),
      since: timestamp('When the policy entered it.'),
    }),
    target: record('What was inferred about the target.', {
      profile: text('The profile in use.'),
      container: text('The container that runs the controller.'),
      version: optional(text("The controller's version, from its image tag.")),
      lease: optional(text('Its leader Lease, as namespace/name.', 317)),
      leaseHolder: optional(text('The UID of the pod that last held it.', 64)),
    }),
    kinds: list(
      'How each kind is judged.',
      record('One kind.', {
        ...kindReference,
        signal: text('The progress signals in use, or None.'),
        why: text('Why these, or what to add.', MAX_MESSAGE),
        coverage: optional(
          choice('How many of its objects can be judged. Most is nine in ten or more.', [
            'All',
            'Most',
            'Some',
            'None',
            'NoObjects',
          ]),
        ),
        probe: optional(choice('The reaction to a touch that the controller has shown.', ['Echo', 'Counter'])),
        probeObject: optional(text('The object whose touch the counter has followed.', 317)),
        shown: optional(
          list('The signals that its objects have shown working, which stay trusted.', text('A signal.'), 8),
        ),
      }),
      32,
    ),
    tuning: record('How the settings are applied.', {
      method: choice('Where the target is tuned.', ['Workload', 'Admission', 'None']),
      why: optional(text('Why there.', MAX_MESSAGE)),
      settings: list('Each setting asked for.', SettingStatus, 128),
    }),
    nextAction: NextAction,
  },
  { default: { observedGeneration: -1 } },
);
export type PolicyStatus = Static<typeof PolicyStatus>;
