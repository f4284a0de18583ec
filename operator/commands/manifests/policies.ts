import { valueAt } from '../../api/field-path.ts';
import { GROUP } from '../../api/names.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import type { PolicyProblem } from '../../api/semantics.ts';
import { checkClusterPolicy, checkPolicy, withoutNulls } from '../../api/validate.ts';
import { refuseDuplicateKeys, type InputDocument } from '../../platform/input/documents.ts';
import { problemAt } from '../../platform/input/locate.ts';
import { nearMiss, withHint } from '../../platform/input/near-miss.ts';
import { InputError, type InputProblem } from '../../platform/input/problem.ts';
import { inputName, readText } from '../../platform/input/read.ts';
import { loadProfiles } from '../../platform/profiles/load.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { objectsIn, parseManifests, type PlacedObject } from './objects.ts';

const MAX_PROBLEMS_SHOWN = 100;

/** A policy as written in a file, where it may lack a namespace. */
export interface WrittenPolicy {
  metadata: { name: string; namespace?: string };
  spec: PolicySpec;
}

export interface PolicyFile {
  /** The valid ones. */
  policies: WrittenPolicy[];
  /** How many valid ClusterWatchPolicies there are. They name no target, so only `validate` looks at them. */
  clusterPolicies: number;
  problems: InputProblem[];
}

export interface PolicySet {
  policies: WrittenPolicy[];
  profiles: Profiles;
}

/** Objects of other kinds are skipped, but a policy with a typo in its kind or group is not. */
function isMeantAsPolicy({ object: { apiVersion, kind } }: PlacedObject): boolean {
  if (typeof kind !== 'string' || nearMiss(kind, ['WatchPolicy']) === undefined) {
    return kind !== 'WatchIncident' && String(apiVersion).startsWith(GROUP);
  }
  return kind === 'WatchPolicy' || nearMiss(String(apiVersion).replace(/\/.*/, ''), [GROUP]) !== undefined;
}

function unknownProfile({ object }: PlacedObject, profiles: Profiles): PolicyProblem[] {
  const name = valueAt(object, ['spec', 'profile']);
  if (typeof name !== 'string' || profiles.get(name)) return [];
  const allowed = profiles.all().map((profile) => profile.name);
  const message = `there is no profile "${name}" (your own need --profiles-dir)`;
  return [{ path: ['spec', 'profile'], message, unknownField: name, allowed }];
}

function isClusterWide({ object }: Pick<PlacedObject, 'object'>): boolean {
  return nearMiss(String(object['kind']), ['WatchPolicy', 'ClusterWatchPolicy']) === 'ClusterWatchPolicy';
}

function problemsOf(placed: PlacedObject, profiles: Profiles): InputProblem[] {
  const check = isClusterWide(placed) ? checkClusterPolicy : checkPolicy;
  return [...check(placed.object), ...unknownProfile(placed, profiles)]
    .map(withHint)
    .map(({ path, message }) => problemAt(placed.document, [...placed.path, ...path], message))
    .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

export function examinePolicies(documents: InputDocument[], profiles: Profiles): PolicyFile {
  const found = objectsIn(documents).filter(isMeantAsPolicy);
  // Charts often repeat a key, but in a policy that silently drops a setting.
  for (const document of new Set(found.map((placed) => placed.document))) refuseDuplicateKeys(document);
  const examined = found.map((placed) => ({ object: placed.object, problems: problemsOf(placed, profiles) }));
  const valid = examined.filter(({ problems }) => problems.length === 0);
  return {
    policies: valid
      .filter((each) => !isClusterWide(each))
      .map(({ object }) => withoutNulls<unknown>(object) as WrittenPolicy),
    clusterPolicies: valid.filter(isClusterWide).length,
    problems: examined.flatMap(({ problems }) => problems),
  };
}

/** Examines a file, which must hold at least one policy. Throws InputError if it cannot be parsed. */
export function examineFile(text: string, file: string, profiles: Profiles): PolicyFile {
  const found = examinePolicies(parseManifests(text, file), profiles);
  if (found.policies.length + found.clusterPolicies + found.problems.length > 0) return found;
  return { ...found, problems: [{ file, message: 'holds no object of kind WatchPolicy' }] };
}

/** Unlike the operator, a command stops at a bad profile, whose absence could change its result. */
export function requireProfiles(profilesDir: string | undefined): Profiles {
  const profiles = loadProfiles(profilesDir);
  if (profiles.problems.length > 0) throw new Error(profiles.problems.join('\n'));
  return profiles;
}

/** The policies in these files. Throws InputError unless all are valid. */
export async function loadPolicies(paths: string[], profilesDir?: string): Promise<PolicySet> {
  const profiles = requireProfiles(profilesDir);
  const files: PolicyFile[] = [];
  for (const path of paths) files.push(examineFile(await readText(path), inputName(path), profiles));
  const problems = files.flatMap((file) => file.problems);
  if (problems.length > 0) throw new InputError(...problems.slice(0, MAX_PROBLEMS_SHOWN));
  const policies = files.flatMap((file) => file.policies);
  if (policies.length === 0) throw new Error('a ClusterWatchPolicy names no target; give a WatchPolicy');
  return { policies, profiles };
}
