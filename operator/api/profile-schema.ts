import * as Type from 'typebox';
import type { Static, TArray, TOptional, TString } from 'typebox';
import { ChurnBudget } from './churn-schema.ts';
import { Nudge, Owned, PauseMarker, Progress } from './kind-schema.ts';
import { KNOB_FORMATS, LeaseReference, MetricsEndpoint } from './policy-schema.ts';
import {
  choice,
  dnsLabel,
  duration,
  expression,
  fieldPath,
  flag,
  kindReference,
  list,
  optional,
  optionals,
  partial,
  record,
  rule,
  text,
  variable,
} from './schema-parts.ts';

const versions = text('A semver range, such as ">=0.20.0".', 128);
const sentence = text('One or two sentences.', 512);
const word = text('A word of the command line. A path counts by its last part, a flag by its name.');

export const Knob = partial(
  'One way to set a knob. With both flag and env, they are twins and the flag outranks the variable.',
  {
    flag,
    env: variable,
    module: choice('A settings module that we ship, for a framework with neither.', ['kopf']),
    format: choice('How the value is spelled. Default: duration.', KNOB_FORMATS),
    flagFormat: choice("The flag's format, where it differs from the variable's.", KNOB_FORMATS),
    versions,
  },
  rule('(has(self.flag) || has(self.env)) != has(self.module)', 'needs flag or env, or else module'),
);
export type Knob = Static<typeof Knob>;

const ways = optional(list('The ways to set it. The first that suits the version is used.', Knob, 8));

const settingSource = {
  flags: optional(list('The spellings of the flag.', flag, 8)),
  env: optional(variable),
};

const seriesNames = (description: string): TOptional<TArray<TString>> =>
  optional(
    list(
      description,
      text('A metric name. A leading * is any prefix; a trailing * is the name of the queue.', 256, {
        pattern: '^[*]?[A-Za-z_:][A-Za-z0-9_:]*[*]?$',
      }),
      16,
    ),
  );

export const Series = record("What the controller's metrics are called. They add to the generic profile's.", {
  queueLabels: optional(
    list('The labels that name a queue. The first that a series has counts.', text('A label.', 128), 8),
  ),
  heard: seriesNames('Counters that rise when it hears of a change, before any work is done.'),
  finished: seriesNames('Counters that rise when a reconcile ends.'),
  waiting: seriesNames('Gauges of the work that waits.'),
  active: seriesNames('Gauges of the reconciles under way.'),
  longestRunning: seriesNames('Gauges of the age, in seconds, of the oldest reconcile under way.'),
  position: seriesNames('Gauges of the newest resource version that its watch has delivered.'),
  standingBy: seriesNames('Gauges that are above 0 while it has been told to do nothing.'),
});
export type Series = Static<typeof Series>;

const limits = {
  reconcile: optional(duration('Longest that a healthy one may take to answer a change.')),
  watch: optional(duration('Longest that a dead watch should last.')),
  list: optional(duration('Time to fill its cache.')),
  resyncPeriod: optional(duration('The resync period.')),
  churnBudget: optional(ChurnBudget),
};

const kindFacts = {
  queues: optional(
    list('The queues in its metrics that serve the kind. Default: those named after it.', text('A queue.', 128), 16),
  ),
  progress: optional(Progress),
  ignoreWhen: optional(expression('CEL over `object`: true for objects that the controller leaves alone by design.')),
  pause: optional(list('Any of these pauses an object. Action Pause sets the first.', PauseMarker, 8)),
  nudge: optional(
    Type.Union([Nudge, Type.Literal('never')], { description: '`never`: a foreign annotation does harm.' }),
  ),
  owns: optional(list('Kinds whose condition the object mirrors.', Owned, 4)),
  dampPaths: optional(list('Status paths that are safe to hold back.', fieldPath('One path.'), 16)),
};

const Scope = partial('Where the command line says which objects the controller handles.', {
  namespaces: record('A list of namespaces, split at commas. `*` means all.', settingSource),
  allNamespaces: record('A switch. True means all namespaces, false only its own.', settingSource),
  whenUnset: choice('The scope when neither is set. Default: unknown.', ['all', 'own']),
  selector: record('A label selector.', {
    ...settingSource,
    label: optional(text('The setting is the value of this one label.', 317)),
  }),
});

export const Profile = record('Facts about one controller or framework.', {
  name: dnsLabel('What policies give as spec.profile.'),
  description: text('The product, in a few words.'),
  ...optionals({
    verified: choice('run: tested against the real program. source: only read from its source.', ['run', 'source']),
    images: list('Repository paths without a registry, matched at the end so that mirrors work.', text('A path.'), 16),
    component: partial('Tells the controller from other programs in the same image.', {
      with: list('The command line holds one of these.', word, 8),
      without: list('The command line holds none of these.', word, 8),
    }),
    commands: list("Any of these identifies a framework whose image is its user's own.", word, 8),
    envPrefixes: list('So does a variable whose name starts with one of these.', variable, 8),
    containers: list("Usual names of the controller's container.", dnsLabel('A name.'), 8),
    sidecars: list('Names of containers that are never the controller.', dnsLabel('A name.'), 32),
    knobs: record('How to set each knob.', { watchTimeout: ways, listTimeout: ways, resyncPeriod: ways }),
    ignores: list(
      'Flags and variables that the controller accepts and ignores.',
      record('One setting.', { name: text('The flag or variable.'), versions: optional(versions), why: sentence }),
      32,
    ),
    scope: Scope,
    fieldManagers: list('The names under which it writes.', text('A field manager.', 128), 16),
    lease: LeaseReference,
    metrics: record("The controller's own Prometheus endpoint.", {
      ...MetricsEndpoint.properties,
      insecureFlag: optional(flag),
    }),
    series: Series,
    commonPause: list(
      "Markers that excuse an object and are never set. Default: the generic profile's.",
      PauseMarker,
      16,
    ),
    defaults: record('Facts for every kind.', kindFacts),
    kinds: list(
      'The kinds that it handles, which are also the source of our RBAC rules.',
      record('One kind.', {
        ...kindReference,
        plural: dnsLabel('The name of the resource.'),
        ...kindFacts,
        advice: optional(record("Limits for this kind, in place of the profile's.", limits)),
      }),
      64,
    ),
    rights: list(
      'Rights that it cannot work without, beyond those on its kinds. They are reviewed when something is wrong.',
      record('One rule.', {
        group: optional(text('The API group. Default: the core group.', 253)),
        resource: text('The resource, or resource/subresource.', 128, { pattern: '^[a-z0-9]+(/[a-z]+)?$' }),
        verbs: list('It needs each of these.', text('A verb.', 32, { pattern: '^[a-z]+$' }), 8, { minItems: 1 }),
        where: optional(
          choice('handled: wherever it handles objects. own: in its own namespace. Default: handled.', [
            'handled',
            'own',
          ]),
        ),
      }),
      16,
    ),
    workInFlight: list(
      'Objects whose work a restart would destroy.',
      record('One kind.', { ...kindReference, when: expression('CEL over `object`.'), why: sentence }),
      16,
    ),
    crdNeeds: list(
      'Fields that these versions write, which an older CRD prunes.',
      record('One need.', {
        ...kindReference,
        versions,
        fields: list('The fields.', fieldPath('One path.'), 16, { minItems: 1 }),
        apply: text('The command that applies the right CRD.', 512),
      }),
      16,
    ),
    advice: record(
      'What is safe for this controller. A policy without kinds takes these limits, and `suggest` proposes them.',
      {
        ...limits,
        neverRestart: optional(text('Why a restart does more harm than good.', 512)),
      },
    ),
    knownIssues: list(
      'Versions with a known fault.',
      record('One fault.', {
        versions,
        summary: sentence,
        fix: sentence,
        workaround: optional(
          record('A setting with which the fault does no harm.', {
            knob: choice('The knob.', ['watchTimeout', 'resyncPeriod']),
            atMost: duration('Its longest value that will do.'),
          }),
        ),
      }),
      16,
    ),
  }),
});
export type Profile = Static<typeof Profile>;

export type KnobName = keyof NonNullable<Profile['knobs']>;

/** A flag or variable to read a fact from. */
export interface SettingSource {
  flags?: string[];
  env?: string;
}
