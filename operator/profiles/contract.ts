import type { KindRule, PauseMarker } from '../api/kind-schema.ts';
import type { Container } from '../api/objects.ts';
import type { Knob, Profile } from './schema.ts';

export type { Knob, Profile };

export type KnobName = keyof NonNullable<Profile['knobs']>;

/** A flag or variable to read a fact from. */
export interface SettingSource {
  flags?: string[];
  env?: string;
}

/** Facts about one kind, from the policy and the profile. `pause` holds every marker that excuses an object. */
export type KindFacts = NonNullable<Profile['defaults']> & {
  /** The marker that action Pause sets: only ever one that the policy or the profile names for this kind. */
  pauseWith?: PauseMarker;
};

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
