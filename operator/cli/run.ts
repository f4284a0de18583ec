import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseDuration } from '../api/duration.ts';
import type { Config } from '../platform/config.ts';
import { commaList, withConnectionFlags, withExamples } from './flags.ts';

interface RunFlags extends Omit<Config, 'namespace' | 'restartCapPerMs'> {
  namespace?: string;
  restartCapPer: number;
  cleanup?: boolean;
  kubeconfig?: string;
  context?: string;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('It must be a duration such as 10m.');
  return ms;
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('run the operator, in a pod or with the current kubeconfig')
    .option('-n, --namespace <name>', "the namespace of our Lease and ledgers (default: the context's)")
    .option('--name <name>', 'the name of our own objects', 'watchpolicy')
    .option('--managed-namespaces <a,b>', 'take policies and touch workloads only in these', commaList, [])
    .option('--read-namespaces <a,b>', 'also read kinds and Leases in these; * is all', commaList, [])
    .option('--nudge-namespaces <a,b>', 'also read and annotate kinds in these; * is all', commaList, [])
    .option('--namespace-scoped', 'use no cluster-wide rights', false)
    .option('--policy-selector <selector>', 'take only policies with these labels')
    .option('--no-cluster-policies', 'serve no ClusterWatchPolicy')
    .option('--cleanup', 'on exit, if our Deployment is being deleted, remove our finalizers and lift our pauses')
    .option('--profiles-dir <folder>', 'more profiles')
    .option('--webhook-port <port>', 'serve the admission webhook; 0 serves none', wholeNumber, 0)
    .option('--http-port <port>', 'serve /healthz, /readyz and /metrics', wholeNumber, 8080)
    .option('--paused', 'judge, but take no action', false)
    .option('--restart-cap <count>', 'namespaces in which pods may be replaced in each period', wholeNumber, 10)
    .addOption(new Option('--restart-cap-per <duration>', 'that period').argParser(duration).default(600_000, '10m'))
    .option('--mass-stall-minimum <count>', 'hold restarts when this many namespaces, and most, stall', wholeNumber, 3)
    .option('--metrics-token-targets <namespace/name,...>', 'targets whose secure metrics get a token', commaList, [])
    .option('--metrics-service-account <name>', 'the account that such a token is for')
    .option('--log-level <level>', 'debug, info, warn or error', 'info')
    .action(async ({ kubeconfig, context, namespace, restartCapPer, cleanup, ...flags }: RunFlags) => {
      const [{ connect }, { runOperator }] = await Promise.all([
        import('../platform/kube/client.ts'),
        import('../controller/run.ts'),
      ]);
      const kube = await connect({ kubeconfig, context });
      const config = { ...flags, namespace: namespace ?? kube.namespace, restartCapPerMs: restartCapPer };
      const hooks = cleanup ? await import('../commands/hooks/uninstall.ts') : undefined;
      await Promise.all([runOperator(kube, config), hooks?.stopIfUninstalled(kube, config)]);
      await hooks?.letGoIfUninstalled(kube, config);
    });
  withExamples(withConnectionFlags(command), 'watchpolicy run --paused --managed-namespaces capi-system');
}
