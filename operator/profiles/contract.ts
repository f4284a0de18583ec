import type { KindRule, Nudge, Owned, PauseMarker, Progress } from '../api/kind-schema.ts';
import type { Container, KindReference } from '../api/objects.ts';
import type { KNOB_FORMATS, LeaseReference, MetricsEndpoint } from '../api/policy-schema.ts';

export type KnobName = 'watchTimeout' | 'listTimeout' | 'resyncPeriod';

/** One way to set a knob. With both `flag` and `env`, they are twins and the flag outranks the variable. */
export interface Knob {
  flag?: string;
  env?: string;
  /** A settings module that we ship, for a framework with neither flag nor variable. */
  module?: 'kopf';
  /** Default: duration. */
  format?: (typeof KNOB_FORMATS)[number];
  /** The flag's format, where it differs from the variable's. */
  flagFormat?: (typeof KNOB_FORMATS)[number];
  /** A semver range. Such a knob is not set while the version is unknown. */
  versions?: string;
}

/** A flag or variable to read a fact from. */
export interface SettingSource {
  flags?: string[];
  env?: string;
}

/** Facts about objects. The policy's own fields outrank them. */
export interface KindFacts {
  progress?: Progress;
  /** CEL over `object`, for objects that the controller leaves alone by design. */
  ignoreWhen?: string;
  /** Any of these pauses an object. The first is the one that action Pause sets. */
  pause?: PauseMarker[];
  /** `never`: a foreign annotation does harm, so not even the policy may name one. */
  nudge?: Nudge | 'never';
  owns?: Owned[];
  dampPaths?: string[];
}

export interface Profile {
  name: string;
  description: string;
  /** `run`: tested against the real program. `source`: only read from its source. */
  verified: 'run' | 'source';
  /** Repository paths without a registry, matched at the end so that mirrors work. */
  images: string[];
  /** Usual names of the controller's container. */
  containers?: string[];
  /** Words in command or args that identify a framework whose image is its user's own. */
  commands?: string[];
  knobs?: Partial<Record<KnobName, Knob[]>>;
  /** Flags and variables that the controller accepts and ignores. */
  ignores?: { name: string; versions?: string; why: string }[];
  scope?: {
    /** A list of namespaces, split at commas. Unset, empty or `*` means what `whenUnset` says. */
    namespaces?: SettingSource;
    /** A boolean flag that, when false, confines the controller to its own namespace. */
    allNamespaces?: SettingSource;
    whenUnset?: 'all' | 'own';
    /** A label selector. With `label`, the setting is the value of that one label. */
    selector?: SettingSource & { label?: string };
  };
  fieldManagers?: string[];
  lease?: LeaseReference;
  metrics?: MetricsEndpoint & { insecureFlag?: string };
  /** Facts for every kind. */
  defaults?: KindFacts;
  /** The kinds that it handles, which are also the source of our RBAC rules. */
  kinds?: (KindReference & KindFacts & { plural: string })[];
  /** While an object of such a kind meets `when` (CEL over `object`), a restart would destroy work. */
  workInFlight?: (KindReference & { when: string; why: string })[];
  /** Fields that these versions write, which an older CRD prunes. */
  crdNeeds?: (KindReference & { versions: string; fields: string[]; apply: string })[];
  knownIssues?: { versions: string; summary: string; fix: string }[];
}

export interface Profiles {
  get(name: string): Profile | undefined;
  all(): Profile[];
  /** Files that could not be used. One bad profile never affects another. */
  readonly problems: string[];
}

/** Which container is the controller, and what we know about it. */
export type Recognition =
  | { found: true; container: Container; profile: Profile; version: string | undefined }
  | { found: false; reason: 'UnknownProfile' | 'ContainerNotFound' | 'AmbiguousContainer'; message: string };

/** The objects that the controller handles, as far as its flags and variables say. Undefined: unknown. */
export interface ControllerScope {
  namespaces: string[] | 'all' | undefined;
  selector: KindRule['selector'];
}
