// A world under a bundled profile and its ready policy, unedited but for Enforce mode and cut down to one kind.
import { withKinds } from '../../../../../operator/model/kind-facts.ts';
import { loadProfiles } from '../../../../../operator/platform/profiles/load.ts';
import { readyPolicies } from '../../../../../scripts/generate-controllers.ts';
import { World, type Setup } from './world.ts';

const profiles = loadProfiles();
const specs = (await readyPolicies()).map(({ policy }) => policy.spec);

export function shipped(name: string, kind: string, setup: Setup = {}): World {
  const profile = profiles.get(name)!;
  const spec = withKinds(
    specs.find((one) => one.profile === name)!,
    profile,
  );
  const policy = { ...spec, mode: 'Enforce', kinds: spec.kinds.filter((rule) => rule.kind === kind) };
  const lease = profile.lease ? 'named' : undefined;
  return new World({ queueName: kind.toLowerCase(), lease, ...setup, profile, policy, kinds: [kind] });
}
