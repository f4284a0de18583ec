import { expect, test } from 'vitest';
import { kindFacts } from '../../../operator/model/kind-facts.ts';
import { keepsLastHandled, nudgeAnnotation, wantsResync } from '../../../operator/model/nudging.ts';
import { loadProfiles } from '../../../operator/platform/profiles/load.ts';

const profiles = loadProfiles();
const widgets = { apiVersion: 'example.com/v1', kind: 'Widget' };
const named = { nudge: { annotation: 'example.com/wake' } };
const byKopf = { 'kopf.zalando.org/last-handled-configuration': '{}' };

test.for<[string, string, object, object, string | undefined]>([
  ['an unknown controller', 'generic', {}, {}, 'watchpolicy.dev/nudged-at'],
  ['one whose policy names a nudge', 'generic', named, {}, 'example.com/wake'],
  ['kopf', 'kopf', named, {}, undefined],
  ['kopf under the generic profile', 'generic', {}, byKopf, undefined],
  ['the same, although its policy names a nudge', 'generic', named, byKopf, undefined],
])('the annotation that nudges %s', ([, profile, rule, annotations, expected]) => {
  const facts = kindFacts(profiles.get(profile)!, { ...widgets, ...rule });
  expect(nudgeAnnotation(facts, keepsLastHandled({ metadata: { annotations } } as any))).toBe(expected);
});

test.for<[string, object, boolean]>([
  ['generic', { resyncPeriod: '1m', ...named }, true],
  ['generic', { resyncPeriod: '1m' }, false],
  ['generic', named, false],
  ['kopf', { resyncPeriod: '1m', ...named }, false],
])('nudges stand in for a resync under the profile %s with %j: %s', ([profile, given, expected]) => {
  const rule = { ...widgets, ...given };
  expect(wantsResync({ rule, facts: kindFacts(profiles.get(profile)!, rule) })).toBe(expected);
});
