// Whether, and how, an object may be touched to wake its controller or to see whether that hears.
import { splitPath } from '../api/field-path.ts';
import { NUDGE_ANNOTATION } from '../api/names.ts';
import type { KubeObject } from '../api/objects.ts';
import type { KindFacts } from './kind-facts.ts';
import { LAST_HANDLED_SUFFIX } from './managed-fields.ts';
import type { WatchedKind } from './watched-kind.ts';

/** A controller that keeps the state it last handled takes any foreign annotation for a change, whatever its profile. */
export function keepsLastHandled({ metadata }: KubeObject): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith(LAST_HANDLED_SUFFIX));
}

/** Undefined where a touch would do harm. `lastHandled`: `keepsLastHandled` is true of some object of the kind. */
export function nudgeAnnotation({ nudge }: KindFacts, lastHandled: boolean): string | undefined {
  return nudge === 'never' || lastHandled ? undefined : (nudge?.annotation ?? NUDGE_ANNOTATION);
}

/** Whether the controller copies the value of the kind's nudge into a field. */
export function echoesNudge({ nudge, progress }: KindFacts): boolean {
  if (typeof nudge !== 'object' || !progress?.request) return false;
  return splitPath(progress.request.field).join() === ['metadata', 'annotations', nudge.annotation].join();
}

/** Whether routine probes can meet `timeouts.watch`. Some operators copy annotations onto pods, so the nudge must be named. */
export function canProbe(facts: KindFacts, hasMetrics: boolean): boolean {
  return (
    facts.progress?.canary !== undefined || (typeof facts.nudge === 'object' && (hasMetrics || echoesNudge(facts)))
  );
}

/** Whether nudges can meet `resyncPeriod`, where the controller has no setting for it. Here too the nudge must be named. */
export function wantsResync({ rule, facts }: Pick<WatchedKind, 'rule' | 'facts'>): boolean {
  return rule.resyncPeriod !== undefined && typeof facts.nudge === 'object';
}
