import type { ReleaseReach } from '../model/reach.ts';

/** The flags of `watchpolicy run`, parsed once. */
export interface Config extends ReleaseReach {
  /** Our own namespace, which holds the Lease, the ledgers and the webhook's certificate. */
  namespace: string;
  /** The Helm release's full name. Our own objects are named after it. */
  name: string;
  /** No cluster-wide rights: no webhook, no CRDs to read, no cluster-scoped kinds. */
  namespaceScoped: boolean;
  /** Takes only policies with these labels, so that several releases can share a cluster. */
  policySelector: string | undefined;
  /** Serves ClusterWatchPolicies. */
  clusterPolicies: boolean;
  profilesDir: string | undefined;
  /** 0: no webhook. */
  webhookPort: number;
  /** Serves /healthz, /readyz and /metrics. */
  httpPort: number;
  /** Stops every action. Verdicts go on. */
  paused: boolean;
  /** Pods that we may replace in each `restartCapPer`, over all targets. */
  restartCap: number;
  restartCapPerMs: number;
  /** Restarts are held while at least this many namespaces, and most of all, stall at once. */
  massStallMinimum: number;
  /** Targets, as namespace/name, whose secure metrics endpoint may get a token. */
  metricsTokenTargets: string[];
  /** The ServiceAccount in our namespace whose only right is to get /metrics. */
  metricsServiceAccount: string | undefined;
  logLevel: string;
}
