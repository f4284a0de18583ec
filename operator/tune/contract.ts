import type { Container, PodTemplate } from '../api/objects.ts';
import type { SettingStatus } from '../api/status-schema.ts';
import type { Profile } from '../profiles/contract.ts';
import type { Edit } from './record.ts';

/** The container to tune, and what is known about the program in it. */
export interface Controller {
  container: Pick<Container, 'name'>;
  profile: Profile;
  version: string | undefined;
}

/** One thing that a policy asks for: a knob with a duration, or a flag or variable with its text. */
export interface Request {
  setting: string;
  value: string;
}

/** One argument or variable that a manifest must hold, for `check` to show expected against found. */
export interface Expectation {
  name: string;
  expected: string;
  /** Every occurrence before tuning. None is missing, two are doubled. */
  found: string[];
  met: boolean;
}

export interface TuneResult {
  /** The very template passed in, when it already meets the policy. */
  template: PodTemplate;
  changed: boolean;
  settings: SettingStatus[];
  expectations: Expectation[];
  /** What was changed, in order. `restore` undoes it. */
  edits: Edit[];
}

/** The result of setting one thing in a draft. */
export type Outcome = { refused: string } | Applied;

export interface Applied {
  detail: string;
  expectations: Expectation[];
  changes: Change[];
}

export type Change = Edit['change'];
