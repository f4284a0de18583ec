import * as Type from 'typebox';
import type { Static, TArray, TOptional, TUnsafe } from 'typebox';
import { KindRule } from './kind-schema.ts';
import {
  choice,
  dnsLabel,
  duration,
  ENV_NAME,
  expression,
  flag,
  FLAG_NAME,
  integer,
  list,
  objectName,
  optional,
  optionals,
  partial,
  record,
  rule,
  text,
  textMap,
  variable,
} from './schema-parts.ts';

export const MAX_KINDS = 32;
export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'] as const;
export const KNOB_FORMATS = ['duration', 'seconds', 'milliseconds', 'iso8601'] as const;

const port = integer('The port on the pod.', 1, 65_535);
const httpPath = text('The HTTP path, with any query.', 256, { pattern: '^/[A-Za-z0-9_./=&?-]*$' });
const timeOfDay = { pattern: '^([01][0-9]|2[0-3]):[0-5][0-9]$' };

export const MetricsEndpoint = record("The controller's own Prometheus endpoint.", {
  port,
  path: optional(httpPath),
  scheme: optional(
    choice('https gets a token, and only if an administrator has listed the target.', ['http', 'https']),
  ),
});
export type MetricsEndpoint = Static<typeof MetricsEndpoint>;

export const LeaseReference = record('The leader Lease. Default: the Lease that one of the pods holds.', {
  name: objectName('Its name.'),
  namespace: optional(dnsLabel("Its namespace. Default: the policy's.")),
});
export type LeaseReference = Static<typeof LeaseReference>;

const Target = record(
  "The controller's workload, in the policy's namespace.",
  {
    kind: optional(
      choice('The kind of workload.', ['Deployment', 'StatefulSet', 'DaemonSet'], { default: 'Deployment' }),
    ),
    name: objectName('Its name.'),
    container: optional(dnsLabel('The container that runs the controller. Inferred where that is unambiguous.')),
    lease: optional(LeaseReference),
    metrics: optional(MetricsEndpoint),
    fieldManagers: optional(
      list(
        "The names under which the controller writes. Default: the profile's. With neither, any writer's answer counts.",
        text('A field manager.', 128),
        8,
      ),
    ),
  },
  rule(
    'self.name == oldSelf.name && self.kind == oldSelf.kind',
    'kind and name cannot change: delete this policy, which restores its target, and create another',
  ),
);

const InlineKnob = partial(
  'The flag or variable that sets it.',
  {
    flag,
    env: variable,
    format: choice('How the value is spelled. Default: duration.', KNOB_FORMATS),
  },
  rule('has(self.flag) != has(self.env)', 'needs either flag or env'),
);

const Tuning = partial('How settings reach the controller.', {
  apply: choice(
    'Auto patches the workload unless something would revert that; then it tunes pods at admission.',
    ['Auto', 'Workload', 'Admission'],
    { default: 'Auto' },
  ),
  knobs: partial("Maps timeouts and periods to the controller's own settings, ahead of the profile.", {
    watchTimeout: InlineKnob,
    listTimeout: InlineKnob,
    resyncPeriod: InlineKnob,
  }),
  flags: textMap('More flags, such as --kube-api-qps: "50".', { propertyNames: { pattern: FLAG_NAME } }),
  env: textMap('More environment variables.', { propertyNames: { pattern: ENV_NAME } }),
});

const RestartWindow = record(
  'A time of day. An end before the start falls on the next day.',
  {
    days: optional(
      list('The days on which it opens. Default: every day.', choice('A day.', WEEKDAYS), 7, { minItems: 1 }),
    ),
    start: text('When it opens, as HH:MM.', 5, timeOfDay),
    end: text('When it closes, as HH:MM.', 5, timeOfDay),
    timeZone: optional(text('An IANA time zone. Default: UTC.', 64)),
  },
  rule('self.start != self.end', 'start and end must differ'),
);
export type RestartWindow = Static<typeof RestartWindow>;

export const RESTARTING_CLASSES = ['DeadWatch', 'StuckWorker', 'Leaderless'] as const;

const restartClasses = (description: string): TOptional<TArray<TUnsafe<(typeof RESTARTING_CLASSES)[number]>>> =>
  optional(list(description, choice('A class.', RESTARTING_CLASSES), 3));

export const Restart = record('When the controller may be restarted.', {
  on: restartClasses('The classes of incident that may end in a restart. Default: all three.'),
  true: restartClasses('The same. kubectl and Helm read YAML 1.1, in which an unquoted `on` becomes this.'),
  maxRestarts: optional(integer('Restarts allowed in each period. 0 never restarts.', 0, 100, { default: 3 })),
  per: optional(duration('The period.', { default: '1h' })),
  cooldown: optional(
    duration('Shortest time between two restarts. Never shorter than two resync periods.', { default: '10m' }),
  ),
  windows: optional(list('Restart only within these. Default: at any time.', RestartWindow, 14)),
  holdWhen: optional(expression('CEL over `object`: true for an object whose work a restart would destroy.')),
});

const Evidence = partial('What an incident stores besides names, paths and metric values.', {
  logs: Type.Boolean({ description: 'Store a log tail and the dump. Both can hold secrets.', default: false }),
  dump: record('Where the controller serves a goroutine or thread dump. Needs logs: true.', { port, path: httpPath }),
});

export const PolicySpec = record('The limits that one controller must meet.', {
  target: Target,
  ...optionals({
    profile: dnsLabel(
      'The profile with the facts about this controller. Default: recognised from the image, or generic.',
    ),
    mode: choice('Observe gives the same verdicts and plan, and changes nothing.', ['Enforce', 'Observe'], {
      default: 'Enforce',
    }),
    suspend: Type.Boolean({ description: 'Stop judging and acting. Tuning that is in place stays.', default: false }),
    kinds: list(
      'The kinds that the controller handles or writes. Default: those of the profile that are installed, with the limits that it advises.',
      KindRule,
      MAX_KINDS,
      {
        minItems: 1,
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['apiVersion', 'kind'],
      },
    ),
    tuning: Tuning,
    restart: Restart,
    evidence: Evidence,
  }),
});
export type PolicySpec = Static<typeof PolicySpec>;

/** A spec whose kinds have been filled in from its profile, where it names none. */
export type FullSpec = PolicySpec & { kinds: KindRule[] };
