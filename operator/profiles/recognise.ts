import type { Container, PodSpec } from '../api/objects.ts';
import { PolicySpec } from '../api/policy-schema.ts';
import type { Profile } from '../api/profile-schema.ts';
import { imageVersion, isImageOf } from './image.ts';

export const GENERIC = 'generic';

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

/** Also the words inside `sh -c`. A path counts by its last part and a flag by its name. */
function commandWords({ command, args }: Container): Set<string> {
  const words = [...(command ?? []), ...(args ?? [])].flatMap((item) => String(item).split(/\s+/));
  return new Set(words.map((word) => word.split('=')[0]?.split('/').at(-1) ?? ''));
}

function hasWord(container: Container, wanted: string[] = []): boolean {
  if (wanted.length === 0) return false;
  const words = commandWords(container);
  return wanted.some((word) => words.has(word));
}

function hasImage(profile: Profile, { image = '' }: Container): boolean {
  return profile.images?.some((path) => isImageOf(image, path)) ?? false;
}

function isProduct(profile: Profile, container: Container): boolean {
  if (!hasImage(profile, container) || hasWord(container, profile.component?.without)) return false;
  return !profile.component?.with || hasWord(container, profile.component.with);
}

function hasVariable({ envPrefixes = [] }: Profile, { env }: Container): boolean {
  return env?.some(({ name }) => envPrefixes.some((prefix) => name?.startsWith(prefix))) ?? false;
}

function hasCommand(profile: Profile, container: Container): boolean {
  return hasWord(container, profile.commands);
}

/** Strongest first: a product built on a framework shows the framework's signs too. */
const SIGNS = [isProduct, hasVariable, hasCommand];

function profileOf(container: Container, candidates: Profile[]): Profile | undefined {
  for (const shows of SIGNS) {
    const profile = candidates.find((candidate) => shows(candidate, container));
    if (profile) return profile;
  }
  return undefined;
}

/** Each test that some containers pass rules out the others. */
function narrowDown(containers: Container[], candidates: Profile[], generic: Profile): Container[] {
  const named = candidates.length === 1 ? candidates[0] : undefined;
  const sidecars = [...(generic.sidecars ?? []), ...(named?.sidecars ?? [])];
  const tests: ((container: Container) => boolean | undefined)[] = [
    ({ name }) => !sidecars.includes(name),
    (container) => candidates.some((profile) => isProduct(profile, container)),
    (container) => profileOf(container, candidates) !== undefined,
    (container) => (named ?? profileOf(container, candidates))?.containers?.includes(container.name),
    ({ name }) => generic.containers?.includes(name),
  ];
  return tests.reduce((left, test) => (left.some(test) ? left.filter(test) : left), containers);
}

function names(items: { name: string }[]): string {
  return items.map(({ name }) => name).join(', ');
}

/** What a policy says of its controller, for `recognise`. */
export function hintsOf({ profile, target }: PolicySpec): { profile?: string; container?: string } {
  return { profile, container: target.container };
}

/** Finds the controller's container and its profile. What the policy names is never second-guessed. */
export function recognise(
  profiles: Profiles,
  { containers }: PodSpec,
  wanted: { profile?: string; container?: string } = {},
): Recognition {
  const generic = profiles.get(GENERIC);
  const fallback = profiles.get(wanted.profile ?? GENERIC);
  if (!generic || !fallback) {
    const message = `there is no profile ${wanted.profile ?? GENERIC}; the profiles are ${names(profiles.all())}`;
    return { found: false, reason: 'UnknownProfile', message };
  }

  const candidates = wanted.profile ? [fallback] : profiles.all();
  const [container, ...others] = wanted.container
    ? containers.filter(({ name }) => name === wanted.container)
    : narrowDown(containers, candidates, generic);
  if (!container) {
    const message = `the pod has no container ${wanted.container ?? 'at all'}; set spec.target.container to one of: ${names(containers)}`;
    return { found: false, reason: 'ContainerNotFound', message };
  }
  if (others.length > 0) {
    const message = `any of the containers ${names([container, ...others])} may be the controller; set spec.target.container`;
    return { found: false, reason: 'AmbiguousContainer', message };
  }

  const profile = profileOf(container, candidates) ?? fallback;
  // Any other image carries its author's version, not that of the profile's product.
  const version = hasImage(profile, container) ? imageVersion(container.image ?? '') : undefined;
  return { found: true, container, profile, version };
}
