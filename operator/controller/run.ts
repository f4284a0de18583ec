// Wires the operator together, and handles leadership and signals.
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { createDamper, createThrottler } from '../duties/churn/admission.ts';
import { createPodTuner } from '../duties/tuning/admission.ts';
import { plus, type WallTime } from '../model/time.ts';
import type { Config } from '../platform/config.ts';
import type { Kube } from '../platform/kube/client.ts';
import { Election } from '../platform/kube/election.ts';
import { createWatches } from '../platform/kube/watches.ts';
import type { Platform } from '../platform/platform.ts';
import { loadProfiles } from '../platform/profiles/load.ts';
import { systemClock as clock } from '../platform/runtime/clock.ts';
import { createEvents } from '../platform/telemetry/events.ts';
import { serveHealth } from '../platform/telemetry/health.ts';
import { createLogger } from '../platform/telemetry/log.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import { startWebhook } from '../platform/webhook/server.ts';
import { Allowances } from '../target/allowance.ts';
import { KindLookup } from '../target/kind-lookup.ts';
import { RbacChanges } from '../target/rbac-changes.ts';
import { Reviewer } from '../target/reviewer.ts';
import { lead, type LeaderParts } from './leader.ts';
import { PolicyStore } from './policy-store.ts';
import { Runners } from './runners.ts';

const POLICY_WAIT_MS = 100;
const RETRY_LEAD_MS = 2000;
/** One kind that never fills must not hold up a rollout. */
const LONGEST_WARM_UP_MS = 120_000;
/** The rest is for the objects in flight, and for the operator itself. */
const HEAP_SHARE_OF_DIGESTS = 0.5;

/** Keeps trying until the term has begun or is over. */
async function beginTerm(parts: LeaderParts, runners: Runners, over: AbortSignal): Promise<void> {
  while (!over.aborted) {
    if (!parts.store.live()) {
      await sleep(POLICY_WAIT_MS);
      continue;
    }
    try {
      const term = await lead(parts);
      return over.aborted ? term.close() : runners.lead(term);
    } catch (err) {
      parts.platform.log.error({ err }, 'could not read our state; trying again');
      await sleep(RETRY_LEAD_MS);
    }
  }
}

export async function runOperator(kube: Kube, config: Config): Promise<void> {
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const log = createLogger(config.logLevel);
  const metrics = new Metrics();
  const profiles = loadProfiles(config.profilesDir);
  for (const problem of profiles.problems) log.error(`ignoring a profile: ${problem}`);
  const { managedNamespaces, namespace, name } = config;
  const watches = createWatches({
    kube,
    clock,
    log,
    managedNamespaces,
    readNamespaces: [...new Set([...config.readNamespaces, ...config.nudgeNamespaces])].filter(
      (name) => !managedNamespaces.includes(name),
    ),
    onLive: (kind, live) => metrics.watchLive(kind, live),
  });
  const store = new PolicyStore(watches, config);
  const platform: Platform = { config, kube, watches, clock, log, profiles, metrics, policies: store.items };
  const webhook = await startWebhook(platform, {
    damp: createDamper(platform),
    throttle: createThrottler(platform),
    tune: createPodTuner(platform),
  });

  const instance = process.env.POD_NAME ?? hostname();
  const events = createEvents(kube, clock, log, instance);
  const epoch = plus(clock.wall(), -clock.now());
  const steadyWall = (): WallTime => Math.round(epoch + clock.now()) as WallTime;
  const shared = {
    reviewer: new Reviewer(kube, clock, config.namespaceScoped ? undefined : new RbacChanges(watches)),
    served: new KindLookup(kube, clock),
    allowances: new Allowances(clock, getHeapStatistics().heap_size_limit * HEAP_SHARE_OF_DIGESTS),
  };
  /** What is set up before we lead holds a client that never writes. */
  const standBy = (): Runners =>
    new Runners({ ...shared, platform: { ...platform, kube: kube.fenced(() => false) } }, store);
  let runners = standBy();
  let stopping = false;
  let endOfTerm = new AbortController();
  metrics.leading(false);
  const election = new Election({
    kube,
    clock,
    log,
    namespace,
    name,
    identity: `${instance}_${crypto.randomUUID()}`,
    onLead() {
      endOfTerm = new AbortController();
      const { signal } = endOfTerm;
      // The signal keeps a reconcile from an earlier term from writing in a later one.
      const fenced = kube.fenced(() => !signal.aborted && election.leading());
      metrics.leading(true);
      void beginTerm({ platform: { ...platform, kube: fenced }, store, webhook, events, steadyWall }, runners, signal);
    },
    onLose() {
      endOfTerm.abort();
      // A leader's duties remember what it did, which the next leader may undo.
      const former = runners;
      if (!stopping) runners = standBy();
      former.close();
      metrics.leading(false);
    },
  });

  // Ready stays true through an API outage, so that the webhook keeps its endpoints.
  let synced = false;
  const warmUpEnds = plus(clock.now(), LONGEST_WARM_UP_MS);
  // A rollout stops the leader once its successor is ready, which must not then start with a list.
  const canTakeOver = (): boolean => election.leading() || runners.warm() || clock.now() >= warmUpEnds;
  const health = await serveHealth({
    port: config.httpPort,
    metrics,
    live: () => !watches.wedged() && !runners.wedged(),
    ready: () => (synced ||= store.live() && canTakeOver()) && webhook.ready(),
  });
  log.info({ namespace, managedNamespaces, policySelector: config.policySelector }, 'started');

  await stopped;
  log.info('stopping');
  stopping = true;
  endOfTerm.abort();
  runners.close();
  await election.release();
  await webhook.close();
  watches.close();
  health.close();
}
