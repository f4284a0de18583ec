import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { register as doctor } from './doctor.ts';
import { withExamples } from './flags.ts';
import { register as hooks } from './hooks.ts';
import { register as offline } from './offline.ts';
import { register as rbac } from './rbac.ts';
import { register as run } from './run.ts';
import { register as status } from './status.ts';
import { register as suggest } from './suggest.ts';
import { register as vendor } from './vendor.ts';

// These modules only declare flags. Each loads its implementation when it runs, so that the
// offline commands never load the Kubernetes client.
const COMMANDS = [doctor, suggest, status, offline, vendor, rbac, run, hooks];

const EXIT_CODES = `
Exit codes:
  0  all is well
  1  the command found something wrong
  2  the command could not do its job`;

/** npm only warns of an old Node, on which a command would fail midway with a missing function. */
function requireNode(): void {
  const oldest = manifest.engines.node.replace('>=', '');
  if (Number.parseInt(process.versions.node, 10) >= Number.parseInt(oldest, 10)) return;
  throw new Error(`Node.js ${oldest} or newer is needed, and this is ${process.versions.node}: see https://nodejs.org`);
}

export function createProgram(name: string): Command {
  const program = new Command(name)
    .description('Find deaf, stuck and spinning Kubernetes controllers, and cure them.')
    .version(manifest.version)
    .showHelpAfterError('Add --help for usage and examples.')
    .hook('preAction', requireNode)
    .exitOverride();
  for (const register of COMMANDS) register(program);
  return withExamples(
    program,
    `${name} doctor -A`,
    `${name} suggest deployment/my-operator -n my-system > policy.yaml`,
    `${name} validate policy.yaml`,
    `helm template ./chart | ${name} check --policy policy.yaml`,
  ).addHelpText('after', EXIT_CODES);
}
