import type { Command } from 'commander';
import type { DoctorFlags } from '../commands/doctor/command.ts';
import {
  durationOption,
  withAllContextsFlag,
  withClusterFlags,
  withExamples,
  withOutputFlag,
  withProfilesFlag,
} from './flags.ts';

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .summary("examine the cluster's controllers and rank what is wrong")
    .description(
      "Examine the cluster's controllers and rank what is wrong, each with its fix. It changes nothing and needs " +
        'no operator. Without -n it looks in every namespace that you may read.',
    )
    .addOption(durationOption('--sample <duration>', 'how long to watch', '20s'))
    .addOption(
      durationOption(
        '--patience <duration>',
        "how long a change may wait for an answer (default: the policy's or the profile's limit, or 15s)",
      ),
    )
    .option('--time-lists', 'time a full list of each kind that looks slow (this loads the API server)')
    .option('--acknowledged <file>', 'a list of accepted problems, which do not count toward the exit code')
    .option('--print-crds', "print only the Helm releases' CRDs that the cluster lacks, for kubectl apply")
    .action(async (flags: DoctorFlags) => {
      const { runDoctor } = await import('../commands/doctor/command.ts');
      await runDoctor(flags);
    });
  withExamples(
    withProfilesFlag(withOutputFlag(withAllContextsFlag(withClusterFlags(command)))),
    `${program.name()} doctor`,
    `${program.name()} doctor -n kafka --sample 1m -o json`,
    `${program.name()} doctor --all-contexts --acknowledged accepted.yaml`,
    `${program.name()} doctor --print-crds | kubectl apply --server-side --force-conflicts -f -`,
  );
}
