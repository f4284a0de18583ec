// Serves this release's ClusterWatchPolicies while we lead. Without one, it costs a single watch.
import { isDeepStrictEqual } from 'node:util';
import { RELEASE_LABEL, type ClusterPolicyStatus, type ClusterWatchPolicy } from '../../api/cluster-policy-schema.ts';
import { formatPath } from '../../api/field-path.ts';
import { CLUSTER_POLICIES } from '../../api/resources.ts';
import { matchesSelector } from '../../api/selector.ts';
import { checkSemantics } from '../../api/semantics.ts';
import { withoutManagedFields } from '../../model/managed-fields.ts';
import { NEVER } from '../../model/time.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { WatchFault } from '../../platform/kube/watch/faults.ts';
import type { Platform } from '../../platform/platform.ts';
import { KeyedQueue } from '../../platform/runtime/queue.ts';
import { parseSelector } from '../../profiles/selector-text.ts';
import type { ProblemReason } from '../../target/problems.ts';
import { putStatus } from '../status-writer.ts';
import { PolicyKeeper } from './keeper.ts';
import { selectorKeys } from './select.ts';
import { buildClusterStatus, withReady } from './status.ts';

const KEY = 'clusterwatchpolicies';
/** A controller is installed as many objects, and a busy cluster always has some event. */
const GATHER_MS = 750;

export class Fleet {
  readonly #platform: Platform;
  readonly #queue: KeyedQueue;
  readonly #policies: Cache<ClusterWatchPolicy>;
  /** By UID. If two releases serve one policy by mistake, each still writes only when it has news. */
  #written = new Map<string, ClusterPolicyStatus>();
  #keeper: PolicyKeeper | undefined;

  constructor(platform: Platform) {
    const { clock, log, watches } = platform;
    this.#platform = platform;
    this.#queue = new KeyedQueue({
      clock,
      concurrency: 1,
      handle: () => this.#reconcile(),
      onError: (_, err) => log.warn({ err }, 'serving the cluster policies failed and will be retried'),
    });
    this.#policies = watches.cache<ClusterWatchPolicy, ClusterWatchPolicy>({
      kind: CLUSTER_POLICIES,
      digest: (policy) => {
        this.#wake();
        return withoutManagedFields(policy);
      },
      onRemove: this.#wake,
      onState: this.#wake,
    });
  }

  close(): void {
    this.#queue.close();
    this.#policies.close();
    this.#keeper?.inventory.close();
  }

  readonly #wake = (): void => this.#queue.add(KEY, GATHER_MS);

  async #reconcile(): Promise<void> {
    const { clock } = this.#platform;
    if (!this.#policies.state().live) return;
    const all = [...this.#policies.items.values()].filter(({ metadata }) => !metadata.deletionTimestamp);
    const ours = all.filter((policy) => this.#isOurs(policy));
    const problems = new Map(ours.map((policy) => [policy, this.#problemOf(policy)]));
    const owners = ours.filter((policy) => !problems.get(policy));
    const notReady = (policy: ClusterWatchPolicy, reason: ProblemReason | WatchFault, message: string): Promise<void> =>
      this.#report(policy, withReady(policy, { status: 'False', reason, message }, clock.wall()));

    const keeper = this.#keeperFor(ours);
    const blind = keeper?.inventory.blind();
    const others = new Set(all.filter((policy) => !owners.includes(policy)).map(({ metadata }) => metadata.name));
    const coverage = blind ? undefined : await keeper?.reconcile(owners, others);
    if (coverage && coverage.deadline < NEVER) this.#queue.add(KEY, coverage.deadline - clock.now());
    const hasLeftovers = keeper?.inventory
      .policies()
      .values()
      .some(({ generated }) => generated && !others.has(generated.by));
    if (coverage && ours.length === 0 && !hasLeftovers) {
      // That last round has given our grants back.
      keeper?.inventory.close();
      this.#keeper = undefined;
    }

    for (const [policy, problem] of problems) {
      if (problem) await notReady(policy, 'InvalidPolicy', problem);
      else if (coverage) await this.#report(policy, buildClusterStatus(policy, coverage, clock.wall()));
      else if (blind && blind.state.fault !== 'Starting') {
        const message = `Our watch of ${blind.kind.plural} is down (${blind.state.fault}), so no policy is made or removed. Those that exist stay in force.`;
        await notReady(policy, blind.state.fault, message);
      }
    }
    this.#written = new Map([...this.#written].filter(([uid]) => ours.some(({ metadata }) => metadata.uid === uid)));
  }

  #isOurs({ metadata: { labels = {} } }: ClusterWatchPolicy): boolean {
    const { namespace, policySelector = '' } = this.#platform.config;
    return (labels[RELEASE_LABEL] ?? namespace) === namespace && matchesSelector(parseSelector(policySelector), labels);
  }

  /** What the API server cannot check. */
  #problemOf({ spec }: ClusterWatchPolicy): string | undefined {
    const unknown = spec.profiles?.find((name) => !this.#platform.profiles.get(name));
    if (unknown) return `spec.profiles: there is no profile ${unknown}.`;
    const [problem] = checkSemantics({ target: { name: 'any' }, restart: spec.restart });
    return problem && `${formatPath(problem.path)}: ${problem.message}`;
  }

  /** It keeps only the labels that are selected by, so it starts over when another is needed. */
  #keeperFor(policies: ClusterWatchPolicy[]): PolicyKeeper | undefined {
    if (policies.length === 0) return this.#keeper;
    const keys = new Set(policies.flatMap(({ spec }) => [spec.selector, spec.namespaceSelector].flatMap(selectorKeys)));
    if (this.#keeper && keys.isSubsetOf(new Set(this.#keeper.inventory.labelKeys))) return this.#keeper;
    this.#keeper?.inventory.close();
    return (this.#keeper = new PolicyKeeper(this.#platform, [...keys], this.#wake));
  }

  async #report(policy: ClusterWatchPolicy, status: ClusterPolicyStatus): Promise<void> {
    const { uid } = policy.metadata;
    if (isDeepStrictEqual(status, this.#written.get(uid) ?? policy.status)) return;
    await putStatus(this.#platform.kube, CLUSTER_POLICIES, policy, status);
    this.#written.set(uid, status);
  }
}
