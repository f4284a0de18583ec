import { formatDuration, millis } from '../api/duration.ts';
import type { KindRule } from '../api/kind-schema.ts';
import { compareText } from '../api/order.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { KnobName } from '../api/profile-schema.ts';
import type { SettingStatus } from '../api/status-schema.ts';

/** Knobs are per process, so one value must serve every kind. */
const KNOBS: Record<KnobName, { of(rule: KindRule): string | undefined; pick(...ms: number[]): number }> = {
  watchTimeout: { of: (rule) => rule.timeouts?.watch, pick: Math.min },
  listTimeout: { of: (rule) => rule.timeouts?.list, pick: Math.max },
  resyncPeriod: { of: (rule) => rule.resyncPeriod, pick: Math.min },
};

/** One thing that a policy asks for: a knob with a duration, or a flag or variable with its text. */
export interface Request {
  setting: string;
  value: string;
}

export function isKnob(setting: string): setting is KnobName {
  return Object.hasOwn(KNOBS, setting);
}

/** Knobs come first and so win a conflict. Variables come before the flags that may refer to them. */
export function requestsOf({ kinds = [], tuning }: PolicySpec): Request[] {
  const knobs = Object.entries(KNOBS).flatMap(([setting, knob]) => {
    const asked = kinds.flatMap((rule) => millis(knob.of(rule)) ?? []);
    return asked.length > 0 ? [{ setting, value: formatDuration(knob.pick(...asked)) }] : [];
  });
  const variables = sorted(tuning?.env).filter(({ setting }) => !isKnob(setting));
  return [...knobs, ...variables, ...sorted(tuning?.flags)];
}

/** The API server sorts keys, so a policy read from a file must give the same order. */
function sorted(values: Record<string, string> = {}): Request[] {
  return Object.entries(values)
    .map(([setting, value]) => ({ setting, value }))
    .sort((a, b) => compareText(a.setting, b.setting));
}

export function isAmong(request: Request, requests: Request[]): boolean {
  return requests.some(({ setting, value }) => setting === request.setting && value === request.value);
}

export function without(requests: Request[], unwanted: Request[]): Request[] {
  return requests.filter((request) => !isAmong(request, unwanted));
}

/** The settings that are met by something in the pod. */
export function inPod(settings: SettingStatus[]): Request[] {
  return settings
    .filter(({ met }) => met === 'Flag' || met === 'Env' || met === 'Module')
    .map(({ setting, value }) => ({ setting, value }));
}

export function describeRequests(requests: Request[]): string {
  return requests.map(({ setting, value }) => (isKnob(setting) ? `${setting} ${value}` : setting)).join(', ');
}
