import type { Command } from 'commander';
import type { ClusterFlags } from '../commands/flags.ts';
import type { ReleaseFlags } from '../commands/hooks/uninstall.ts';
import { commaList, withConnectionFlags } from './flags.ts';

/** What the chart's Jobs run. */
export function register(program: Command): void {
  const hook = program.command('hook', { hidden: true }).description("The steps of the chart's Helm hooks");

  withConnectionFlags(hook.command('apply-crds'))
    .description('Update our CRDs, unless they are from a newer release')
    .action(async (flags: ClusterFlags) => {
      const [{ connect }, { applyCrds }] = await Promise.all([
        import('../platform/kube/client.ts'),
        import('../commands/hooks/apply-crds.ts'),
      ]);
      await applyCrds(await connect(flags), console.log);
    });

  withConnectionFlags(hook.command('uninstall'))
    .description('Stop the operator, remove its finalizers and lift its pauses')
    .requiredOption('--namespace <name>', "the release's namespace")
    .requiredOption('--name <name>', "the operator's Deployment")
    .option('--managed-namespaces <a,b>', 'as for run', commaList, [])
    .option('--policy-selector <selector>', 'as for run')
    .action(async (flags: ClusterFlags & ReleaseFlags) => {
      const [{ connect }, { prepareUninstall }] = await Promise.all([
        import('../platform/kube/client.ts'),
        import('../commands/hooks/uninstall.ts'),
      ]);
      await prepareUninstall(await connect(flags), flags, console.log);
    });
}
