import type { Logger } from 'pino';
import type { Lease } from '../../api/objects.ts';
import { LEASES, resourcePath } from '../../api/resources.ts';
import { LONG_AGO, plus, type Clock, type Monotonic } from '../../model/time.ts';
import { sleep } from '../runtime/sleep.ts';
import type { Kube } from './client.ts';
import { errorMessage, hasCode, retrying, unlessMissing } from './errors.ts';
import type { RequestOptions } from './transport.ts';

export interface ElectionTiming {
  /** How long others wait after they saw the Lease change. */
  leaseMs: number;
  /** How long we act after sending a renewal. The rest of the Lease is for writes in flight. */
  actMs: number;
  renewMs: number;
  /** How often a follower looks, and a failed renewal is tried again. */
  pollMs: number;
}

const TIMING: ElectionTiming = { leaseMs: 15_000, actMs: 10_000, renewMs: 2500, pollMs: 1500 };
const RELEASE_ATTEMPTS = 3;

export interface ElectionOptions {
  kube: Kube;
  clock: Clock;
  log: Logger;
  namespace: string;
  name: string;
  /** No two running processes may share one. */
  identity: string;
  /** These two alternate, starting with `onLead`. */
  onLead(): void;
  onLose(): void;
  timing?: ElectionTiming;
}

/** It contends from the moment it is made. */
export class Election {
  readonly #options: ElectionOptions;
  readonly #timing: ElectionTiming;
  readonly #left = new AbortController();
  readonly #loop: Promise<void>;
  /** The Lease as we last wrote it, while nothing suggests that it has changed since. */
  #written: Lease | undefined;
  /** Another's claim. It runs out by our own clock: their time stamps are never trusted. */
  #rival: { record: string; expiresAt: Monotonic } | undefined;
  #inTerm = false;
  #actUntil = LONG_AGO;
  #expiry: NodeJS.Timeout | undefined;
  #lastProblem = '';

  constructor(options: ElectionOptions) {
    this.#options = options;
    this.#timing = options.timing ?? TIMING;
    this.#loop = this.#run();
  }

  /** Computed from the clock, so it is right even as the first thing that runs after a freeze. */
  leading(): boolean {
    return this.#options.clock.now() < this.#actUntil;
  }

  /** Leaves the election, calls `onLose` if we led, and frees the Lease for the next replica. Never throws. */
  async release(): Promise<void> {
    this.#left.abort();
    this.#endTerm();
    await this.#loop;
    try {
      await this.#free();
    } catch (error) {
      this.#options.log.warn({ error: errorMessage(error) }, 'could not release the Lease, which will expire instead');
    }
  }

  async #run(): Promise<void> {
    const { signal } = this.#left;
    while (!signal.aborted) {
      let waitMs = this.#timing.pollMs;
      try {
        waitMs = await this.#contend();
        this.#lastProblem = '';
      } catch (error) {
        this.#written = undefined;
        if (!signal.aborted && !hasCode(error, 409)) this.#report(errorMessage(error));
      }
      await sleep(waitMs, signal);
    }
  }

  /** One round. Gives the wait before the next. */
  async #contend(): Promise<number> {
    const { clock } = this.#options;
    const { signal } = this.#left;
    const lease = this.#written ?? (await this.#read(signal));
    const takenForMs = this.#takenFor(lease);
    if (takenForMs > 0) {
      this.#endTerm();
      return Math.min(takenForMs, this.#timing.pollMs);
    }
    const sentAt = clock.now();
    this.#written = await this.#write(lease, this.#claim(lease), signal);
    if (!signal.aborted) this.#extendTerm(plus(sentAt, this.#timing.actMs));
    return this.#timing.renewMs;
  }

  #takenFor(lease: Lease | undefined): number {
    const now = this.#options.clock.now();
    // The holder of a deleted Lease goes on acting, so its last claim stands.
    if (lease) {
      const { holderIdentity, renewTime, leaseDurationSeconds } = lease.spec ?? {};
      const record = `${holderIdentity} ${renewTime}`;
      const durationMs = leaseDurationSeconds ? leaseDurationSeconds * 1000 : this.#timing.leaseMs;
      if (!holderIdentity || holderIdentity === this.#options.identity) this.#rival = undefined;
      else if (record !== this.#rival?.record) this.#rival = { record, expiresAt: plus(now, durationMs) };
    }
    return this.#rival ? this.#rival.expiresAt - now : 0;
  }

  #claim(lease: Lease | undefined): Lease['spec'] {
    const { identity, clock } = this.#options;
    // A MicroTime needs exactly six decimals.
    const time = new Date(clock.wall()).toISOString().replace('Z', '000Z');
    const renewal = { renewTime: time, leaseDurationSeconds: Math.ceil(this.#timing.leaseMs / 1000) };
    if (lease?.spec?.holderIdentity === identity) return { ...lease.spec, ...renewal };
    const leaseTransitions = lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0;
    return { holderIdentity: identity, acquireTime: time, leaseTransitions, ...renewal };
  }

  #extendTerm(until: Monotonic): void {
    // A term that lapsed, even unnoticed, is over: what was decided in it may be out of date.
    if (!this.leading()) this.#endTerm();
    this.#actUntil = until;
    if (!this.leading()) return;
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#endTerm(), until - this.#options.clock.now());
    if (this.#inTerm) return;
    this.#inTerm = true;
    this.#options.onLead();
  }

  #endTerm(): void {
    clearTimeout(this.#expiry);
    this.#actUntil = LONG_AGO;
    if (!this.#inTerm) return;
    this.#inTerm = false;
    this.#options.onLose();
  }

  /** An abandoned renewal may still land, so a conflict is worth another try. */
  #free(): Promise<void> {
    return retrying([409], RELEASE_ATTEMPTS, async () => {
      const lease = await this.#read();
      if (lease?.spec?.holderIdentity === this.#options.identity)
        await this.#write(lease, { ...lease.spec, holderIdentity: '' });
    });
  }

  #read(signal?: AbortSignal): Promise<Lease | undefined> {
    return unlessMissing(this.#send('GET', resourcePath(LEASES, this.#options), { signal }));
  }

  #write(lease: Lease | undefined, spec: Lease['spec'], signal?: AbortSignal): Promise<Lease> {
    const { namespace, name } = this.#options;
    const metadata = lease?.metadata ?? { namespace, name };
    const body = { apiVersion: LEASES.apiVersion, kind: LEASES.kind, metadata, spec };
    if (!lease) return this.#send('POST', resourcePath(LEASES, { namespace }), { body, signal });
    return this.#send('PUT', resourcePath(LEASES, { namespace, name }), { body, signal });
  }

  /** The deadline leaves time for a second try, on a new connection, within the term. */
  #send(method: string, path: string, options: RequestOptions): Promise<Lease> {
    return this.#options.kube.request(method, path, { ...options, timeoutMs: this.#timing.actMs * 0.4 });
  }

  #report(problem: string): void {
    if (problem !== this.#lastProblem) this.#options.log.warn({ error: problem }, 'cannot read or renew the Lease');
    this.#lastProblem = problem;
  }
}
