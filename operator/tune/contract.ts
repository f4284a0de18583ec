import type { PodTemplate } from '../api/objects.ts';
import type { SettingStatus } from '../api/status-schema.ts';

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
}
