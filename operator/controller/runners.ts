// The runners of all policies on this replica. They start as a standby's, lead for at most one term, and then end.
import { splitKey } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import { NEVER } from '../model/time.ts';
import { KeyedQueue } from '../platform/runtime/queue.ts';
import type { Replica } from './duties.ts';
import type { Term } from './leader.ts';
import { PolicyRunner, type RunnerParts } from './policy-runner.ts';
import type { PolicyStore } from './policy-store.ts';

/** Reconciles mostly wait on the network. One namespace with slow targets must not take every worker. */
const CONCURRENCY = { all: 32, perNamespace: 8 };

export class Runners {
  readonly #parts: RunnerParts;
  readonly #store: PolicyStore;
  readonly #queue: KeyedQueue;
  readonly #runners = new Map<string, { runner: PolicyRunner; policy: WatchPolicy }>();
  readonly #stopListening: () => void;
  #term: Term | undefined;
  #closed = false;

  constructor(parts: Omit<RunnerParts, keyof Replica>, store: PolicyStore) {
    const term = (): Term => {
      if (!this.#term) throw new Error('this replica does not lead');
      return this.#term;
    };
    this.#parts = { ...parts, term, stallDuties: new Set() };
    this.#store = store;
    this.#queue = new KeyedQueue({
      clock: parts.platform.clock,
      concurrency: CONCURRENCY.all,
      groups: { of: (key) => splitKey(key).namespace ?? '', concurrency: CONCURRENCY.perNamespace },
      handle: (key) => this.#handle(key),
      onError: (policy, err) => parts.platform.log.warn({ policy, err }, 'reconcile failed and will be retried'),
    });
    this.#stopListening = store.listen((key) => this.#queue.add(key));
    for (const key of store.keys()) this.#queue.add(key);
  }

  lead(term: Term): void {
    this.#term = term;
    // Some policies with open incidents may have been deleted while nobody led.
    for (const key of [...this.#store.keys(), ...term.services.incidents.policies()]) this.#queue.add(key);
  }

  /** Whether every policy has opened its caches, and none waits for a list. */
  warm(): boolean {
    return this.#queue.idle() && !this.#parts.allowances.all.values().some((allowance) => allowance.filling());
  }

  wedged(): boolean {
    return this.#queue.wedged();
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#stopListening();
    this.#queue.close();
    this.#term?.close();
    for (const key of this.#runners.keys()) this.#drop(key);
  }

  async #handle(key: string): Promise<void> {
    const { platform } = this.#parts;
    await this.#store.reconsider(key, platform.kube);
    const policy = this.#store.get(key);
    // A stale policy may since have been suspended. The store wakes every policy when its watch is back.
    if (policy && !this.#store.isCurrent(key)) return;
    await this.#forgetPredecessor(key, policy);
    if (!policy || this.#closed) return;

    const wake = (afterMs?: number): void => this.#queue.add(key, afterMs);
    const runner = this.#runners.get(key)?.runner ?? new PolicyRunner(this.#parts, policy.metadata.namespace, wake);
    this.#runners.set(key, { runner, policy });
    const leading = this.#term !== undefined;
    const began = platform.clock.now();
    let failed = true;
    try {
      const deadline = await runner[leading ? 'reconcile' : 'standBy'](policy, this.#store.obstacle(policy));
      if (deadline < NEVER) wake(deadline - platform.clock.now());
      failed = false;
    } finally {
      if (leading) platform.metrics.reconciled((platform.clock.now() - began) / 1000, failed);
      // A reconcile that outlasted the term may have opened watches.
      if (this.#closed) runner.close();
    }
  }

  /** A policy without our finalizer goes at once, and leaves its incidents to us. */
  async #forgetPredecessor(key: string, policy: WatchPolicy | undefined): Promise<void> {
    const known = this.#runners.get(key);
    const replaced = known !== undefined && known.policy.metadata.uid !== policy?.metadata.uid;
    if (replaced) known.runner.close();
    // Another release may have a policy of this name.
    if (replaced || this.#store.isGone(key)) {
      const { namespace = '', name } = splitKey(key);
      await this.#term?.services.incidents.abandon({ namespace, name }, 'The policy was deleted.');
    }
    if (replaced) this.#drop(key);
  }

  #drop(key: string): void {
    const known = this.#runners.get(key);
    this.#runners.delete(key);
    known?.runner.close();
    if (known) this.#parts.platform.metrics.policyRemoved(known.policy);
  }
}
