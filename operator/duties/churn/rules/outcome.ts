import type { IncidentAction } from '../../../api/incident-schema.ts';
import type { NextAction } from '../../../api/status-schema.ts';
import type { WebhookFault } from '../../../model/admission.ts';
import type { Hold, ReadOnlyGate } from '../../../model/gates.ts';

export type Remedy = 'Damp' | 'Throttle' | 'Pause';

/** What was done about the loop on one kind, or why nothing was. */
export interface Outcome {
  /** The reason of the WithinBudget condition. */
  reason: 'HotLoop' | 'Damped' | 'Throttled' | 'Paused' | 'Verifying' | WebhookFault['reason'];
  /** Holds no count or time, so that it stays the same while the loop does. */
  message: string;
  action: IncidentAction['action'] | undefined;
  nextAction?: NextAction;
}

export const REPORTED: Outcome = { reason: 'HotLoop', message: '', action: undefined };
export const OFFER_THROTTLE = 'With action: Throttle it would be held to its budget';

export function cannot(action: Remedy, why: string): Outcome {
  return { reason: 'HotLoop', message: `${action} does not apply: ${why}.`, action: 'Hold' };
}

export function heldBack(action: Remedy, hold: Hold<ReadOnlyGate>): Outcome {
  return {
    reason: 'HotLoop',
    message: `${action} is held: ${hold.message}`,
    action: 'Hold',
    nextAction: { action, ...hold },
  };
}
