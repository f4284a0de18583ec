import type { V1LabelSelector } from '@kubernetes/client-node';
import type { KubeObject } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import type { Services } from '../controller/contract.ts';
import type { Resource, ServiceAccountName } from '../kube/contract.ts';

/** The parts of an AdmissionReview's request that we read. A pod that is being created may have no name yet. */
export interface AdmissionRequest<T extends KubeObject = KubeObject> {
  uid: string;
  kind: { group: string; version: string; kind: string };
  subResource?: string;
  namespace?: string;
  name?: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  userInfo: { username?: string };
  object: T;
  oldObject?: T | null;
  dryRun?: boolean;
}

export interface PatchOperation {
  op: 'add' | 'replace' | 'remove' | 'test';
  path: string;
  value?: unknown;
}

/** Whose route matched the request. */
export interface RouteOwner {
  policy: WatchPolicy;
  /** The name of the profile that the leader recognised. */
  profile: string;
}

/** Runs on any replica. An empty patch, a throw and a policy that is gone all admit the request untouched. */
export type AdmissionHandler = (
  request: AdmissionRequest,
  owner: RouteOwner,
) => PatchOperation[] | Promise<PatchOperation[]>;

export interface AdmissionHandlers {
  damp: AdmissionHandler;
  tune: AdmissionHandler;
}

/** Status writes by one ServiceAccount to certain objects. */
export interface DampRoute {
  resource: Resource;
  /** By `objectKey`. */
  objects: string[];
  writer: ServiceAccountName;
  profile: string;
}

/** The creation of pods in the policy's namespace. */
export interface PodRoute {
  selector: V1LabelSelector;
  profile: string;
}

export type Reachability =
  | { reachable: true }
  | { reachable: false; reason: 'NoWebhook' | 'OutOfScope' | 'WebhookUnreachable'; message: string };

/**
 * What the webhook matches. Routes live in the MutatingWebhookConfiguration, so they outlast a failover until their
 * policy declares otherwise or is gone. Declaring what is already in force costs no request, so do it on each reconcile.
 * A declaration resolves once the API server uses it, or with the reason why it does not; the route then stays
 * declared, and asking again later gives a fresh answer. A withdrawal throws if it cannot be stored.
 */
export interface WebhookRoutes {
  /** Replaces the policy's damping routes. An empty list withdraws them. */
  damp(policy: WatchPolicy, routes: DampRoute[]): Promise<Reachability>;
  /** Replaces the policy's pod route. Undefined withdraws it. */
  admitPods(policy: WatchPolicy, route: PodRoute | undefined): Promise<Reachability>;
  /** The objects that are being damped for this policy, perhaps since an earlier leader. */
  dampedObjects(policy: WatchPolicy, resource: Resource): Promise<string[]>;
  /** Tries a dry-run request through the API server, unless one was tried in the last few seconds. */
  reachability(): Promise<Reachability>;
}

export interface Webhook {
  /** Whether this replica can take admission requests, or has none to take. */
  ready(): boolean;
  /** Call it once `policies` is complete: routes of any other policy are dropped. */
  lead(services: Services): WebhookRoutes & { close(): void };
  close(): Promise<void>;
}
