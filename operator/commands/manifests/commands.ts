import type { OutputFlags, ProfileFlags } from '../flags.ts';
import type { InputDocument } from '../../platform/input/documents.ts';
import { STANDARD_INPUT, inputName, readText } from '../../platform/input/read.ts';
import { EXIT, CheckFailed } from '../exit.ts';
import { printResult, warn } from '../output.ts';
import { checkMatches, formatReport } from './check.ts';
import { matchPolicies, type TunedMatch } from './match.ts';
import { parseManifests } from './objects.ts';
import { loadPolicies, type PolicySet } from './policies.ts';
import { renderManifests } from './render.ts';

export interface ManifestFlags extends ProfileFlags {
  policy: string[];
  namespace?: string;
}

export interface RenderFlags extends ManifestFlags {
  allowUnmatched?: boolean;
}

async function readInputs(file: string, flags: ManifestFlags): Promise<[InputDocument[], PolicySet]> {
  if (file === STANDARD_INPUT && (process.stdin.isTTY || flags.policy.includes(STANDARD_INPUT))) {
    throw new Error('no manifests: pipe them to standard input, or name their file');
  }
  const policies = await loadPolicies(flags.policy, flags.profilesDir);
  return [parseManifests(await readText(file), inputName(file)), policies];
}

export async function check(file: string, flags: ManifestFlags & OutputFlags): Promise<void> {
  const report = checkMatches(matchPolicies(...(await readInputs(file, flags)), flags.namespace));
  if (!report.ok) process.exitCode = EXIT.findings;
  printResult(flags, report, () => formatReport(report));
}

/** Prints nothing unless every policy can be applied, so that Helm never installs half of it. */
export async function render(file: string, flags: RenderFlags): Promise<void> {
  const [documents, policies] = await readInputs(file, flags);
  const tuned: TunedMatch[] = [];
  for (const match of matchPolicies(documents, policies, flags.namespace)) {
    if ('tuned' in match) {
      for (const note of match.notes) warn(`policy ${match.policy}: ${note}`);
      tuned.push(match);
    } else if (!(match.unmatched && flags.allowUnmatched)) {
      throw new CheckFailed(`policy ${match.policy}: ${match.problem}`);
    }
  }
  process.stdout.write(await renderManifests(documents, tuned));
}
