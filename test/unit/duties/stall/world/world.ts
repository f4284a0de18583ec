// One controller with its pod, its Lease and its objects, under one policy and a fake clock.
import { loadProfiles } from '../../../../../operator/platform/profiles/load.ts';
import { EPOCH, MINUTE, SECOND, stamp, Store, Timeline } from './cluster.ts';
import { NUDGE, Process, type Faults, type Traits } from './controller.ts';
import { Guard } from './guard.ts';

export { MINUTE, SECOND };
export const TIMEOUT = MINUTE;
export const PROMISE = { progress: { signal: 'ObservedGeneration' } };
export const PROBES = { nudge: { annotation: NUDGE }, timeouts: { reconcile: '1m', watch: '2m' } };
export const ECHO = { request: { field: `metadata.annotations["${NUDGE}"]`, echo: 'status.echo' } };

const generic = loadProfiles().get('generic')!;
const START_MS = 3 * SECOND;

export interface Setup extends Traits {
  /** Merged into each kind of the policy, and into its spec. */
  rule?: any;
  spec?: any;
  profile?: any;
  /** The whole spec, in place of `rule` and `spec`. */
  policy?: any;
  kinds?: string[];
  defaultStatus?: object;
  /** `found`: neither the policy nor the profile names it. */
  lease?: 'named' | 'found';
  /** Created and answered before the policy is applied. Default: a, b and c. */
  objects?: string[];
}

export class World {
  readonly time = new Timeline();
  readonly stores: Store[];
  readonly spec: any;
  readonly guard: Guard;
  process: Process | undefined;
  /** What the diagnosis finds once it is asked. */
  cause: any;
  /** The faults with which each later process starts, or why no pod starts. */
  atStart: Faults & { waiting?: string } = {};
  ready = true;
  readonly #setup: Setup;
  readonly #profile: any;
  #pod = { number: 0, runningSince: undefined as number | undefined };
  /** When the Lease was last renewed, if that has stopped. */
  #lease: { stoppedAt: number; released: boolean } | undefined;

  constructor(setup: Setup = {}) {
    const { kinds = ['Widget'], objects = ['a', 'b', 'c'], rule, metrics } = setup;
    this.#setup = setup;
    this.#profile = { ...generic, ...setup.profile };
    this.stores = kinds.map(
      (kind) => new Store(this.time, kind, setup.defaultStatus, this.#profile.fieldManagers?.[0]),
    );
    this.spec = setup.policy ?? {
      target: {
        name: 'controller',
        ...(metrics && { metrics: { port: 8080 } }),
        ...(setup.lease === 'named' && { lease: { name: 'leader' } }),
        ...setup.spec?.target,
      },
      kinds: kinds.map((kind) => ({
        apiVersion: 'example.com/v1',
        kind,
        namespaces: ['ns'],
        timeouts: { reconcile: '1m' },
        ...rule,
      })),
      restart: { cooldown: '1s', maxRestarts: 100, ...setup.spec?.restart },
      mode: setup.spec?.mode,
    };
    this.#start();
    for (const name of objects) this.edit(name, { size: 1 });
    this.time.pass(3 * MINUTE);
    this.guard = new Guard(this);
    this.time.pass(20 * SECOND);
  }

  get store(): Store {
    return this.stores[0]!;
  }

  edit(names: string, spec: object, metadata?: object): this {
    for (const name of names.split(',')) this.store.edit(name, spec, metadata);
    return this;
  }

  label(names: string, labels: object): this {
    for (const name of names.split(',')) this.store.mark(name, 'labels', labels);
    return this;
  }

  pass(ms: number): this {
    this.time.pass(ms);
    return this;
  }

  do(step: (world: this) => unknown): this {
    step(this);
    return this;
  }

  /** The controller answers an edit of spec.size, and so shows that it answers those. */
  teach(): this {
    return this.edit('a,b,c', { size: 2 }).pass(30 * SECOND);
  }

  break(faults: Faults): this {
    Object.assign(this.process!.faults, faults);
    return faults.frozen ? this.abandonLease('silently') : this;
  }

  abandonLease(how: 'silently' | 'released'): this {
    this.#lease = { stoppedAt: this.time.now, released: how === 'released' };
    this.guard.wake(0);
    return this;
  }

  replacePod(): this {
    this.process?.stop();
    this.process = undefined;
    const pod = (this.#pod = { number: this.#pod.number + 1, runningSince: undefined });
    this.guard.wake(0);
    this.time.after(START_MS, () => {
      if (this.#pod === pod && !this.atStart.waiting) this.#start();
      this.guard.wake(0);
    });
    return this;
  }

  target(): any {
    const { number, runningSince } = this.#pod;
    const name = `pod-${number}`;
    const state =
      runningSince === undefined
        ? { waiting: { reason: this.atStart.waiting } }
        : { running: { startedAt: stamp(runningSince) } };
    const pod = {
      metadata: { name, uid: name },
      status: { containerStatuses: [{ name: 'manager', restartCount: 0, state }] },
    };
    const isHeld = runningSince !== undefined && !this.#lease?.released;
    const changedAt = this.#lease?.stoppedAt ?? this.time.now;
    const lease = {
      namespace: 'ns',
      name: 'leader',
      named: this.#setup.lease === 'named',
      inUse: true,
      durationMs: 15_000,
      changedAt,
      writtenAt: EPOCH + changedAt,
    };
    return {
      key: { namespace: 'ns', kind: 'Deployment', name: 'controller' },
      workload: { spec: { replicas: 1 } },
      container: { name: 'manager', image: 'controller:1' },
      profile: this.#profile,
      pods: [{ pod, name, ready: this.ready && runningSince !== undefined, terminating: false, runningSince }],
      lease: this.#setup.lease && {
        ...lease,
        holder: isHeld ? name : undefined,
        lastHolder: name,
        alive: isHeld,
        heldSince: this.#lease?.released ? changedAt : runningSince,
      },
      rollingOut: false,
      observedSince: 0,
    };
  }

  /** Each incident as `Class Outcome`. */
  incidents(): string[] {
    return this.guard.incidents.map((incident) => `${incident.class} ${incident.outcome}`);
  }

  witnesses(): string[] {
    return this.guard.restarts.map(({ witness }) => witness);
  }

  responsive(): string {
    const { status, reason } = this.guard.last!.condition;
    return `${status} ${reason}`;
  }

  #start(): void {
    this.#pod.runningSince = this.time.now;
    this.#lease = undefined;
    this.ready = true;
    this.process = new Process(this.time, this.stores, this.#setup);
    Object.assign(this.process.faults, this.atStart);
  }
}
