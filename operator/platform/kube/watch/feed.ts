import { objectKey } from '../../../api/objects.ts';
import { resourcePath } from '../../../api/resources.ts';
import type { Monotonic } from '../../../model/time.ts';
import { sleep } from '../../runtime/sleep.ts';
import { acceptMetadata, stampKind } from '../pages.ts';
import { Audience } from './audience.ts';
import type { WatchContext } from './context.ts';
import { isNewer, requireOrderable, type WatchEvent } from './events.ts';
import { brokenBy, isExpired, retryDelayMs, sameState, STARTING, type WatchState, type Broken } from './faults.ts';
import { Lister, type Scope } from './lister.ts';
import { readEvents } from './stream.ts';
import type { Subscription } from './subscription.ts';

/** Every step of the loop has a deadline far below this. */
const WEDGED_AFTER_MS = 5 * 60_000;
/** A watch that the server ends sooner than this was turned away. */
const SHORTEST_LIFE_MS = 500;
/** The reason for ending a connection that has nothing wrong with it. */
const REOPEN = Symbol('reopen');

/** One watch, kept open from one connection to the next, and the subscriptions that it serves. */
export class Feed {
  readonly scope: Scope;
  readonly audience = new Audience();
  state: WatchState = STARTING;
  readonly #context: WatchContext;
  readonly #lister: Lister;
  readonly #onState: () => void;
  readonly #closed = new AbortController();
  #connection = new AbortController();
  /** The version up to which every event has been delivered. */
  #position: string | undefined;
  /** Events up to this version happened while we were away. */
  #replayUntil = '';
  #withBody = false;
  #failures = 0;
  #lastStep: number;

  constructor(context: WatchContext, scope: Scope, onState: () => void) {
    this.scope = scope;
    this.#context = context;
    this.#onState = onState;
    this.#lister = new Lister(context, scope);
    this.#lastStep = context.clock.now();
    void this.#run();
  }

  add(subscription: Subscription): void {
    this.audience.add(subscription);
    if (!this.#withBody && subscription.needsBody) {
      this.#withBody = true;
      this.#connection.abort(REOPEN);
    }
    if (this.state.live) this.#lister.fill(subscription);
  }

  remove(subscription: Subscription): void {
    this.audience.delete(subscription);
    this.#lister.cancel(subscription);
  }

  /** We did not run for a while: what waits in the socket is old, and the connection may be gone. */
  thawed(): void {
    this.#lastStep = this.#context.clock.now();
    if (!this.state.live) return;
    const error = new Error('this process did not run for a while');
    this.#connection.abort(error);
    this.#setState(brokenBy(error));
  }

  wedged(): boolean {
    return this.#context.clock.now() - this.#lastStep > WEDGED_AFTER_MS;
  }

  close(): void {
    for (const subscription of this.audience.all) this.remove(subscription);
    this.#closed.abort();
    this.#connection.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#closed;
    // The subscriptions of this turn decide what the first connection asks for.
    await Promise.resolve();
    while (!signal.aborted) {
      this.#lastStep = this.#context.clock.now();
      this.#connection = new AbortController();
      try {
        if (!this.state.live) await this.#locate(this.#connection.signal);
        await this.#watch(this.#connection.signal);
        this.#failures = 0;
      } catch (error) {
        if (error === REOPEN || signal.aborted) continue;
        this.#fail(error);
        await sleep(retryDelayMs(error, ++this.#failures, this.#context.timing.retryCapMs), signal);
      }
    }
  }

  /** Learns the server's present version: where a new watch starts, and where the replay of a resumed one ends. */
  async #locate(signal: AbortSignal): Promise<void> {
    const { kube, timing } = this.#context;
    const { resource, namespace, selectors } = this.scope;
    // RBAC may need the field selector. The label selector would only make the server search.
    const { fieldSelector } = selectors;
    const options = { namespace, fieldSelector, timeoutMs: timing.reconnectMs, limit: 1, metadataOnly: true, signal };
    for await (const { resourceVersion } of kube.pages(resource, options)) {
      requireOrderable(resourceVersion);
      // A server restored from a backup is behind us, and would never send what it now holds.
      if (this.#position !== undefined && isNewer(this.#position, resourceVersion)) this.#losePosition(STARTING);
      this.#position ??= resourceVersion;
      this.#replayUntil = resourceVersion;
      return;
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { kube, clock, timing } = this.#context;
    const { resource, namespace, selectors } = this.scope;
    const timeoutSeconds = Math.ceil((this.#context.lifeMs() * (2 + Math.random())) / 3000);
    this.#withBody = this.audience.needsBody();
    const body = await kube.stream(resourcePath(resource, { namespace }), {
      query: { watch: true, allowWatchBookmarks: true, resourceVersion: this.#position, timeoutSeconds, ...selectors },
      headers: this.#withBody ? {} : acceptMetadata('PartialObjectMetadata'),
      signal,
      // While we claim to be live, any wait is blindness and has to show as a break.
      timeoutMs: this.state.live ? timing.graceMs : timing.reconnectMs,
      patient: !this.state.live,
    });
    const openedAt = clock.now();
    const reading = readEvents(body, {
      signal,
      idleMs: timeoutSeconds * 1000 + timing.graceMs,
      onData: () => this.#context.pulse.check(),
      onEvent: (event) => this.#deliver(event),
    });
    if (!this.state.live && !signal.aborted) this.#goLive(openedAt);
    await reading;
    if (clock.now() - openedAt < SHORTEST_LIFE_MS) throw new Error('the API server ended the watch at once');
  }

  #deliver(event: WatchEvent): void {
    const { metadata } = event.object;
    this.#position = metadata.resourceVersion;
    this.#lastStep = this.#context.clock.now();
    if (event.type === 'BOOKMARK') return;
    stampKind(event.object, this.scope.resource);
    const key = objectKey(metadata);
    const replayed = !isNewer(metadata.resourceVersion, this.#replayUntil);
    this.audience.visit(metadata, (subscription) => subscription.onEvent(key, event, replayed));
  }

  #goLive(since: Monotonic): void {
    for (const subscription of this.audience.all) this.#lister.fill(subscription);
    this.#setState({ live: true, since });
  }

  #fail(error: unknown): void {
    const broken = brokenBy(error);
    const { state } = this;
    // A watch that had held for a while starts its backoff afresh.
    if (state.live && this.#context.clock.now() - state.since > this.#context.timing.graceMs) this.#failures = 0;
    if (isExpired(error)) this.#losePosition(broken);
    this.#setState(broken);
  }

  #losePosition(state: Broken): void {
    this.#position = undefined;
    for (const subscription of this.audience.all) {
      this.#lister.cancel(subscription);
      subscription.settle(state);
    }
  }

  #setState(state: WatchState): void {
    if (sameState(state, this.state)) return;
    this.state = state;
    for (const subscription of this.audience.all) subscription.feedChanged();
    this.#onState();
  }
}
