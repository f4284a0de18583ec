// Runs a command's work against the chosen cluster, or against every one in the kubeconfig.
import pLimit from 'p-limit';
import { connect, type Kube } from '../platform/kube/client.ts';
import { errorMessage } from '../platform/kube/errors.ts';
import { EXIT } from './exit.ts';
import type { ClusterFlags } from './flags.ts';
import { colors } from './output.ts';
import { plain } from './text.ts';

const CLUSTERS_AT_ONCE = 20;

/** `context` is set only under `--all-contexts`. */
export type InContext<T> = T & { context?: string };

export interface Unreached {
  context: string;
  error: string;
}

export interface Visits<T> {
  results: InContext<T>[];
  unreached: Unreached[];
}

/** Under `--all-contexts` a cluster that fails is noted and the rest go on. Otherwise its error is thrown. */
export async function visitClusters<T extends object>(
  flags: ClusterFlags,
  work: (kube: Kube, context: string | undefined) => Promise<T>,
): Promise<Visits<T>> {
  if (!flags.allContexts) return { results: [await work(await connect(flags), undefined)], unreached: [] };
  const { listContexts } = await import('../platform/kube/connection/kubeconfig.ts');
  const contexts = await listContexts(flags);
  if (contexts.length === 0) throw new Error('the kubeconfig has no contexts');
  let done = 0;
  const visits = await pLimit(CLUSTERS_AT_ONCE).map(contexts, async (context): Promise<Visits<T>> => {
    const progress = (outcome: string): void =>
      void process.stderr.write(`[${++done}/${contexts.length}] ${plain(context)}: ${outcome}\n`);
    try {
      const result = await work(await connect({ ...flags, context }), context);
      progress('done');
      return { results: [{ context, ...result }], unreached: [] };
    } catch (error) {
      progress('failed');
      return { results: [], unreached: [{ context, error: errorMessage(error) }] };
    }
  });
  return { results: visits.flatMap(({ results }) => results), unreached: visits.flatMap(({ unreached }) => unreached) };
}

/** The cell that heads a row under `--all-contexts`, and none otherwise. */
export function contextCell({ context }: { context?: string }, text = context): string[] {
  return context === undefined ? [] : [plain(text ?? '')];
}

export function describeUnreached(unreached: Unreached[]): string[] {
  const lines = unreached.map(({ context, error }) => `   - ${plain(context)}: ${plain(error)}`);
  return lines.length > 0 ? ['', colors.bold('Could not check:'), ...lines] : [];
}

/** A cluster that could not be checked is no clean bill of health. */
export function exitCode(found: boolean, unchecked: boolean): number {
  if (found) return EXIT.findings;
  return unchecked ? EXIT.trouble : EXIT.ok;
}
