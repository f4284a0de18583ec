import type { Pod } from '../api/objects.ts';
import type { TargetKey } from '../api/policy.ts';
import { TUNING_SECTION } from '../model/ledger-sections.ts';
import type { Ledger } from './ledger.ts';

/**
 * Whether this pod's crashes may come from a setting of ours that is on trial or was just rolled back. Tuning reports
 * and mends those itself. It runs before the other duties, so the answer is as new as the pod.
 */
export function crashMayBeOurs(ledger: Ledger, target: TargetKey, { metadata }: Pod): boolean {
  return ledger.read<{ suspects?: string[] }>(target, TUNING_SECTION)?.suspects?.includes(metadata.uid) ?? false;
}
