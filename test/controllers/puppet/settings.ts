/** How the puppet shows that it has handled a change. */
export type Signal =
  | 'generation' // status.observedGeneration
  | 'string' // the same, as a string of digits
  | 'hash' // the same field, holding a hash
  | 'conditions' // status.conditions[*].observedGeneration
  | 'nested' // status.parents[*].conditions[*].observedGeneration, beside a parent that is long gone
  | 'lastHandled' // kopf's annotation
  | 'status' // a status without any generation
  | 'none';

export interface PuppetKind {
  kind: string;
  /** Default: generation. */
  signal?: Signal;
  /** False: the CRD has no status subresource, so each status write raises the generation. */
  statusSubresource?: boolean;
  /** Refreshes status.reconciledAt this often. */
  heartbeatMs?: number;
  /** How many reconciles run at once. Default: no limit. */
  workers?: number;
  /** Holds each object with FINALIZER. */
  finalizer?: boolean;
  /** Each object owns a Deployment and mirrors its Available as Ready, but misses the Deployment's create event. */
  ownsDeployment?: boolean;
}

/** What a test can switch while the puppet runs. */
export interface Faults {
  /** Receives no events, for every kind or for these. */
  deaf?: boolean | string[];
  /** The next reconcile of these objects never ends. */
  hang?: string[];
  /** The next event of each of these objects is lost. */
  drop?: string[];
  /** Events are queued and no worker takes them. */
  jammed?: boolean;
  /** Stops working and renewing, and stays Ready. `released` also clears the holder. */
  abandonLease?: 'silently' | 'released';
  /** Exits without releasing the Lease, as a killed process does. */
  keepLeaseOnExit?: boolean;
  /** Printed once a second. */
  log?: string;
  /** Prints this and exits with 1. */
  crash?: string;
  /** Fills this many MiB, to pass a memory limit. */
  allocateMiB?: number;
}

export interface Settings extends Faults {
  group: string;
  kinds: PuppetKind[];
  /** Default: only its own namespace. */
  allNamespaces?: boolean;
  /** Handles only objects that match this label selector. */
  selector?: string;
  /** Works only while it holds the Lease that has the workload's name. */
  lease?: { name: string; seconds?: number; skewSeconds?: number; gatesReadiness?: boolean };
  /** Serves the metrics on SECURE_PORT too, to callers whom the API server allows. */
  tls?: { key: string; cert: string };
}

/** What an object's spec can ask for. */
export interface PuppetSpec {
  /** Copied to status.value. */
  value?: string | number;
  /** Copied to status.echo. */
  ping?: string;
  /** Reports a failure, and leaves observedGeneration behind. */
  fail?: boolean;
  /** Never ends, in any process. */
  hang?: boolean;
  /** Takes this long, and writes nothing until the end. */
  workMs?: number;
  /** Left alone, as with `suspend` and PAUSE_ANNOTATION, but by a rule that nobody else knows. */
  ignore?: boolean;
  suspend?: boolean;
}

export interface PuppetState {
  leading: boolean;
  /** Finished reconciles in this process, by object name. */
  reconciles: Record<string, number>;
  /** Who read the metrics: `http`, `https anonymous`, or `https` and the reviewed user. */
  scrapers: string[];
}

/** Serves /metrics, /dump, /readyz, /state and /faults. */
export const HTTP_PORT = 8080;
export const SECURE_PORT = 8443;
export const FIELD_MANAGER = 'puppet';
export const FINALIZER = 'puppet.test/cleanup';
export const PAUSE_ANNOTATION = 'crossplane.io/paused';
export const LAST_HANDLED = 'kopf.zalando.org/last-handled-configuration';

export const pluralOf = (kind: string): string => `${kind.toLowerCase()}s`;
