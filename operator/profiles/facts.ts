import type { KindRule } from '../api/kind-schema.ts';
import { groupOf, type KindReference } from '../api/objects.ts';
import type { KindFacts, Profile } from './contract.ts';

/** Versions of one kind are the same kind. */
export function sameKind(a: KindReference, b: KindReference): boolean {
  return a.kind === b.kind && groupOf(a.apiVersion) === groupOf(b.apiVersion);
}

/** The line breaks end a `//` comment inside an expression. */
function anyOf(expressions: (string | undefined)[]): string | undefined {
  const given = expressions.filter((expression) => expression !== undefined);
  return given.length > 1 ? given.map((expression) => `(${expression}\n)`).join(' || ') : given[0];
}

/**
 * The policy outranks the profile's kind, which outranks the profile's defaults. What excuses an object adds up
 * instead, so that a policy's own exception never brings back a false alarm that the profile knows of.
 */
export function kindFacts(profile: Profile, rule: KindRule): KindFacts {
  const { defaults = {}, commonPause = [] } = profile;
  const kind = profile.kinds?.find((candidate) => sameKind(candidate, rule));
  const namedPause = [rule.pause ?? [], kind?.pause ?? [], defaults.pause ?? []].flat();
  const profileNudge = kind?.nudge ?? defaults.nudge;
  return {
    progress: { ...defaults.progress, ...kind?.progress, ...rule.progress },
    ignoreWhen: anyOf([rule.ignoreWhen, kind?.ignoreWhen, defaults.ignoreWhen]),
    pause: [...namedPause, ...commonPause],
    pauseWith: namedPause[0],
    nudge: profileNudge === 'never' || defaults.nudge === 'never' ? 'never' : (rule.nudge ?? profileNudge),
    owns: rule.owns ?? kind?.owns ?? defaults.owns,
    dampPaths: rule.churnBudget?.dampPaths ?? kind?.dampPaths ?? defaults.dampPaths,
  };
}
