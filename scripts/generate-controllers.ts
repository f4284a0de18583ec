import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import type { WatchPolicy } from '../operator/api/policy.ts';
import type { Knob, Profile } from '../operator/api/profile-schema.ts';
import { dataFile } from '../operator/platform/data-files.ts';
import { readDocuments } from '../operator/platform/input/read.ts';
import { loadProfiles } from '../operator/platform/profiles/load.ts';
import { describeResult, readResults, STEPS, type Result, type StepName } from '../test/conformance/results.ts';

const INTRODUCTION = `# Supported controllers

A [profile](profiles.md) holds the facts about one controller, and a ready policy holds values that are safe for it.
Any other controller works with the \`generic\` profile.

\`\`\`sh
kubectl apply -f policies/cert-manager.yaml   # after checking its namespace and target
\`\`\`

**Run** means that the real program, or a small controller on the real framework, passed the conformance run below.
**Source** means that the facts were read from its source and no version has passed, so its policy ships in Observe mode.`;

const CONFORMANCE = `## Conformance

Each version below went through [the same script](conformance.md). A time runs from the fault until a new change is
answered, so it includes the new pod's start and its wait for the Lease. "Dead watch, idle" has the ready policy's own limits, and the other faults have limits of seconds.
Each time is from one run, on two busy cores.`;

const CASES = 'Some controllers also have [cases of their own](conformance.md#a-controllers-own-cases).';

const SETTINGS = `## Settings

A profile that is missing here has no way to set any of these. A setting with a version range is left alone while the
image's tag shows no version.`;

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function code(words: string[] = []): string {
  return words.map((word) => `\`${word}\``).join(', ');
}

/** Every policy in policies/, with the name of its file. */
export async function readyPolicies(): Promise<{ file: string; policy: WatchPolicy }[]> {
  const files = (await readdir(dataFile('policies'))).filter((name) => name.endsWith('.yaml'));
  const documents = await Promise.all(files.map((file) => readDocuments(dataFile('policies', file))));
  return documents.flat().map(({ file, value }) => ({ file: basename(file), policy: value as WatchPolicy }));
}

function signs({ images = [], commands = [], envPrefixes = [] }: Profile): string {
  return code([...images, ...commands, ...envPrefixes.map((prefix) => `${prefix}*`)]);
}

function ways(knobs: Knob[] = []): string {
  const described = knobs.map(({ flag, env, module, versions }) => {
    const setting = module ? 'a settings module' : code([flag ?? [], env ?? []].flat());
    return versions ? `${setting} (${versions})` : setting;
  });
  return described.join('; ') || 'none';
}

function cautions({ ignores = [], workInFlight = [], crdNeeds = [], knownIssues = [] }: Profile): string[] {
  return [
    ...knownIssues.map(({ versions, summary, fix }) => `${code([versions])}: ${summary} ${fix}`),
    ...crdNeeds.map(({ versions, kind, fields }) => `${code([versions])}: its ${kind} CRD must hold ${code(fields)}.`),
    ...workInFlight.map(({ why }) => `${why} Restarts wait for it.`),
    ...ignores.map(({ name, versions, why }) => `${code([name])}${versions ? ` (${versions})` : ''}: ${why}`),
  ];
}

function resultRow({ product, version, steps }: Result): string[] {
  const cells = (Object.keys(STEPS) as StepName[]).map((step) => {
    const result = steps[step];
    return result ? describeResult(result) : 'not run';
  });
  return [product, version, ...cells];
}

function caseRows({ product, version, cases = {} }: Result): string[][] {
  return Object.entries(cases).map(([title, result]) => [product, version, title, describeResult(result)]);
}

/** The text of docs/controllers.md. */
export async function controllersReference(): Promise<string> {
  const profiles = loadProfiles()
    .all()
    .toSorted((a, b) => a.name.localeCompare(b.name));
  const ready = await readyPolicies();
  const links = new Map(ready.map(({ file, policy }) => [policy.spec.profile, `[${file}](../policies/${file})`]));
  const overview = profiles.map((profile) => [
    profile.description,
    code([profile.name]),
    signs(profile),
    profile.verified === 'run' ? 'Run' : 'Source',
    links.get(profile.name) ?? '',
  ]);
  const settings = profiles.flatMap(({ name, knobs }) =>
    knobs ? [[code([name]), ways(knobs.watchTimeout), ways(knobs.listTimeout), ways(knobs.resyncPeriod)]] : [],
  );
  const notes = profiles.flatMap((profile) => cautions(profile).map((caution) => [code([profile.name]), caution]));
  const parts = [
    INTRODUCTION,
    table(['Controller', 'Profile', 'Recognised by', 'Checked', 'Ready policy'], overview),
    CONFORMANCE,
    table(['Controller', 'Version', ...Object.values(STEPS)], readResults().map(resultRow)),
    CASES,
    table(['Controller', 'Version', 'Case', 'Result'], readResults().flatMap(caseRows)),
    SETTINGS,
    table(['Profile', '`timeouts.watch`', '`timeouts.list`', '`resyncPeriod`'], settings),
    '## Cautions',
    table(['Profile', 'Fact'], notes),
  ];
  return `${parts.join('\n\n')}\n`;
}
