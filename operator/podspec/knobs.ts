// What a profile and a policy say about the ways to reach a controller.
import satisfies from 'semver/functions/satisfies.js';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { Knob, KnobName } from '../api/profile-schema.ts';
import type { SettingStatus } from '../api/status-schema.ts';
import { kindFacts, withKinds } from '../model/kind-facts.ts';
import { canProbe, wantsResync } from '../model/nudging.ts';
import { metricsEndpoint } from '../model/queues.ts';
import { bareName } from './command-line.ts';
import type { Program } from './tune.ts';

/** Equal for two spellings of one flag, and never for a flag and a variable. */
export function slotOf(name: string): string {
  return name.startsWith('-') ? `-${bareName(name)}` : name;
}

/** True without a range. An unknown version is in no range. */
export function inRange(version: string | undefined, range: string | undefined): boolean {
  if (range === undefined) return true;
  return version !== undefined && satisfies(version, range, { includePrerelease: true });
}

export function knobFor(name: KnobName, spec: PolicySpec, { profile, version }: Program): Knob | undefined {
  return spec.tuning?.knobs?.[name] ?? profile.knobs?.[name]?.find(({ versions }) => inRange(version, versions));
}

/** The flag that outranks this variable. */
export function twinOf(variable: string, { profile }: Program): string | undefined {
  return Object.values(profile.knobs ?? {})
    .flat()
    .find(({ env, flag }) => env === variable && flag)?.flag;
}

/** Why setting it would have no effect. An unknown version may be one that ignores it. */
export function whyIgnored(name: string, { profile, version }: Program): string | undefined {
  const entry = profile.ignores?.find(
    (ignored) => slotOf(ignored.name) === slotOf(name) && (version === undefined || inRange(version, ignored.versions)),
  );
  if (!entry) return undefined;
  return `${profile.name}${entry.versions ? ` ${entry.versions}` : ''} ignores ${name}: ${entry.why}`;
}

export function withoutKnob(
  name: KnobName,
  spec: PolicySpec,
  controller: Program,
): Pick<SettingStatus, 'met' | 'detail'> {
  const nudged = name === 'resyncPeriod' ? nudgedKinds(spec, controller) : [];
  if (nudged.length > 0) {
    return { met: 'Nudge', detail: `There is no resync setting, so each ${nudged.join(', ')} is nudged instead.` };
  }
  const probed = name === 'watchTimeout' ? probing(spec, controller) : undefined;
  if (probed) return { met: 'Probe', detail: probed };
  const { profile, version } = controller;
  const ranges = profile.knobs?.[name]?.map(({ versions }) => versions).join(' or ');
  const cause = ranges
    ? `${profile.name} has this setting in versions ${ranges}, and the image's version is ${version ?? 'unknown'}.`
    : `The ${profile.name} profile has no such setting.`;
  return { met: 'Unsupported', detail: `${cause} If the controller has one, map it in spec.tuning.knobs.${name}.` };
}

/** How probes meet the watch timeout. Undefined unless they can for some kind that has one. */
function probing(spec: PolicySpec, controller: Program): string | undefined {
  const hasMetrics = metricsEndpoint(spec, controller) !== undefined;
  const timed = withKinds(spec, controller.profile).kinds.filter(({ timeouts }) => timeouts?.watch !== undefined);
  const [probed, others] = [true, false].map((wanted) =>
    timed
      .filter((rule) => canProbe(kindFacts(controller.profile, rule), hasMetrics) === wanted)
      .map(({ kind }) => kind)
      .join(', '),
  );
  if (!probed) return undefined;
  const gap = others ? ` It is not met for ${others}, which cannot be probed.` : '';
  return `There is no watch timeout setting, so a quiet watch of ${probed} is probed instead.${gap}`;
}

function nudgedKinds(spec: PolicySpec, { profile }: Program): string[] {
  return withKinds(spec, profile)
    .kinds.filter((rule) => wantsResync({ rule, facts: kindFacts(profile, rule) }))
    .map(({ kind }) => kind);
}
