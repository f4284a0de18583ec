import type { Command } from 'commander';
import type { SuggestFlags } from '../commands/suggest/command.ts';
import { collect, durationOption, withClusterFlags, withExamples, withOutputFlag, withProfilesFlag } from './flags.ts';

export function register(program: Command): void {
  const command = program
    .command('suggest')
    .summary('print a policy for a running controller, or for each')
    .description('Watch running controllers briefly and print a commented policy for each, in Observe mode.')
    .argument('[workload]', 'NAME, or deployment/NAME, statefulset/NAME or daemonset/NAME (default: every controller)')
    .option('-c, --container <name>', 'the container that runs the controller')
    .option('--profile <name>', 'the profile to use instead of the recognised one')
    .option('--kind <name>', 'a kind that it handles, such as ingresses; repeat it, and none are inferred', collect)
    .addOption(durationOption('--sample <duration>', 'how long to measure', '15s'))
    .action(async (workload: string | undefined, flags: SuggestFlags) => {
      if (workload && flags.allNamespaces)
        throw new Error('a workload cannot be found by name across namespaces; use -n');
      if (!workload && (flags.container ?? flags.profile ?? flags.kind)) {
        throw new Error('--container, --profile and --kind need a workload');
      }
      const { runSuggest } = await import('../commands/suggest/command.ts');
      await runSuggest(workload, flags);
    });
  withExamples(
    withProfilesFlag(withOutputFlag(withClusterFlags(command))),
    `${program.name()} suggest -A > policies.yaml`,
    `${program.name()} suggest deployment/my-operator -n my-system > policy.yaml`,
    `${program.name()} suggest my-operator -n my-system --sample 5m | kubectl apply -f -`,
  );
}
