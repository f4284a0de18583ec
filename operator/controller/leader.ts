// All that exists only while this replica leads.
import type { Services } from '../duties/duty.ts';
import type { WallTime } from '../model/time.ts';
import type { Platform } from '../platform/platform.ts';
import type { Events } from '../platform/telemetry/events.ts';
import type { WebhookRoutes } from '../platform/webhook/router.ts';
import type { Webhook } from '../platform/webhook/server.ts';
import { createRestarter } from '../target/disrupt.ts';
import { loadIncidents } from '../target/incidents.ts';
import { loadLedger } from '../target/ledger.ts';
import { expireLedgers } from '../target/ledger-expiry.ts';
import { sweepPauses } from '../target/pauses.ts';
import { Fleet } from './fleet/fleet.ts';
import type { PolicyStore } from './policy-store.ts';

const EXPIRE_LEDGERS_MS = 10 * 60_000;

export interface Term {
  services: Services;
  routes: WebhookRoutes;
  close(): void;
}

export interface LeaderParts {
  /** Its `kube` writes only during this term. */
  platform: Platform;
  store: PolicyStore;
  webhook: Webhook;
  events: Events;
  steadyWall: () => WallTime;
}

/** Budgets and incidents come from the cluster: nothing is carried over from an earlier term. */
export async function lead({ platform, store, webhook, events, steadyWall }: LeaderParts): Promise<Term> {
  const [ledger, incidents] = await Promise.all([loadLedger(platform), loadIncidents(platform, events)]);
  const services = { ...platform, events, ledger, incidents, restarter: createRestarter(platform, ledger, steadyWall) };
  const stopSweeping = sweepPauses(services);
  const routes = webhook.lead(services);
  const fleet = platform.config.clusterPolicies ? new Fleet(platform) : undefined;
  // The ledger of a policy that we cannot see would look unused.
  const expire = (): void => void (store.live() && expireLedgers(services));
  const expiry = setInterval(expire, EXPIRE_LEDGERS_MS);
  expire();
  return {
    services,
    routes,
    close() {
      clearInterval(expiry);
      stopSweeping();
      fleet?.close();
      routes.close();
    },
  };
}
