import type { KubeObject } from '../api/objects.ts';
import type { WatchPolicy } from '../api/policy.ts';
import type { PatchOperation } from './json-patch.ts';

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

/** Whose route matched the request. */
export interface RouteOwner {
  policy: WatchPolicy;
  /** The name of the profile that the leader recognised. */
  profile: string;
  /** The route names groups of objects, as `groupKey` spells them. */
  grouped?: boolean;
  /** A throttled write is made to wait for its turn, where otherwise it is refused. */
  delays?: boolean;
}

/** Why the webhook does not do its part. */
export interface WebhookFault {
  reason: 'NoWebhook' | 'OutOfScope' | 'WebhookUnreachable';
  message: string;
}

/** The API server gives a webhook at most 30 s. */
export const LONGEST_DELAY_MS = 25_000;

/** Refuses a write with a message, or admits it after a delay. */
export type Throttling = { refused: string } | { delayMs: number };

/** Runs on any replica. An empty patch, a throw and a policy that is gone all admit the request untouched. */
export type AdmissionHandler<Answer = PatchOperation[]> = (
  request: AdmissionRequest,
  owner: RouteOwner,
) => Answer | Promise<Answer>;

export interface AdmissionHandlers {
  damp: AdmissionHandler;
  throttle: AdmissionHandler<Throttling>;
  tune: AdmissionHandler;
}
