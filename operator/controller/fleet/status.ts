// Builds a cluster policy's status. No I/O.
import { ClusterPolicyStatus, type ClusterWatchPolicy, type Gap } from '../../api/cluster-policy-schema.ts';
import { fitToSchema } from '../../api/fit.ts';
import { sameKind } from '../../api/objects.ts';
import { compareText } from '../../api/order.ts';
import { targetId } from '../../api/policy.ts';
import type { Resource } from '../../api/resources.ts';
import { conditionOf, type Verdict } from '../../api/status-schema.ts';
import { describeGrant, grantsFor, READ_VERBS } from '../../model/grants.ts';
import { isSomewhere } from '../../model/rbac.ts';
import type { WallTime } from '../../model/time.ts';
import { stamped, whyNotReady } from '../status.ts';
import type { Cover } from './changes.ts';
import { UNREPORTED, type Shortfall } from './digests.ts';
import { generatedName } from './generate.ts';

export interface Coverage {
  covers: Cover[];
  /** Why a write failed, by `targetId`. */
  failures: ReadonlyMap<string, string>;
  forbidden: Resource[];
}

function unreadable({ assignment }: Cover, forbidden: Resource[]): Resource[] {
  return assignment.claims
    .filter(({ resource, visible }) => !isSomewhere(visible) && forbidden.some((kind) => sameKind(kind, resource)))
    .map(({ resource }) => resource);
}

function gapOf(cover: Cover, { failures, forbidden }: Coverage): Gap | undefined {
  const { claims, controller, shortfall } = cover.assignment;
  const id = targetId(controller.key);
  const gap = (state: Gap['state'], why: Shortfall | undefined): Gap | undefined =>
    why && { controller: id, state, ...why };
  const failure = failures.get(id);
  const refusal = failure
    ? { reason: 'WriteFailed', message: `Its policy could not be written: ${failure}` }
    : undefined;
  switch (cover.by) {
    case 'NameTaken':
      return gap('OutOfReach', {
        reason: 'NameTaken',
        message: `The policy ${generatedName(controller.key)} has another target. Rename it.`,
      });
    case 'NoPolicy':
      return gap('OutOfReach', shortfall);
    case 'NotYet':
      return refusal ? gap('OutOfReach', refusal) : gap('PartlyGuarded', UNREPORTED);
    case 'HandWritten':
      return gap('PartlyGuarded', cover.policy.shortfall);
    case 'Generated': {
      const [first, ...more] = unreadable(cover, forbidden);
      if (!first) return gap('PartlyGuarded', refusal ?? cover.policy.shortfall ?? shortfall);
      const state = more.length + 1 === claims.length ? 'OutOfReach' : 'PartlyGuarded';
      return gap(state, { reason: 'MissingGrant', message: describeGrant(first, READ_VERBS) });
    }
  }
}

/** Keeps the counts that are there. */
export function withReady(
  { metadata, status }: ClusterWatchPolicy,
  ready: Verdict,
  wall: WallTime,
): ClusterPolicyStatus {
  const observedGeneration = metadata.generation ?? 0;
  const conditions = stamped({ Ready: ready, ...whyNotReady(ready) }, status, observedGeneration, wall);
  return fitToSchema(ClusterPolicyStatus, { ...status, observedGeneration, conditions });
}

export function buildClusterStatus(owner: ClusterWatchPolicy, coverage: Coverage, wall: WallTime): ClusterPolicyStatus {
  const covers = coverage.covers.filter(({ assignment }) => assignment.owner.metadata.uid === owner.metadata.uid);
  const generated = covers.filter(({ by }) => by !== 'HandWritten');
  const gaps = covers.flatMap((cover) => gapOf(cover, coverage) ?? []);
  const count = (state: Gap['state']): number => gaps.filter((gap) => gap.state === state).length;
  const missingGrants = grantsFor(generated.flatMap((cover) => unreadable(cover, coverage.forbidden)));
  const status = {
    conditions: owner.status?.conditions,
    guarded: covers.length - gaps.length,
    partlyGuarded: count('PartlyGuarded'),
    outOfReach: count('OutOfReach'),
    handWritten: covers.length - generated.length,
    gaps: gaps.sort((a, b) => compareText(a.state, b.state) || compareText(a.controller, b.controller)),
    missingGrants,
  };

  // A controller that comes later does not take Ready away.
  const before = conditionOf(owner.status, 'Ready');
  const wasReady = before?.status === 'True' && before.observedGeneration === owner.metadata.generation;
  const isStarting = !wasReady && generated.some((cover) => gapOf(cover, coverage)?.reason === UNREPORTED.reason);
  if (isStarting) {
    return withReady(
      { ...owner, status },
      { status: 'False', reason: 'Starting', message: 'Some policies have yet to report.' },
      wall,
    );
  }
  const message = [
    `Controllers guarded: ${status.guarded} of ${covers.length}.`,
    gaps.length > 0 && 'status.gaps says what the others lack.',
    missingGrants.length > 0 && 'Add status.missingGrants to the Helm value rbac.kinds.',
  ];
  const reason = owner.spec.suspend ? 'Suspended' : owner.spec.mode === 'Enforce' ? 'Enforcing' : 'Observing';
  return withReady({ ...owner, status }, { status: 'True', reason, message: message.filter(Boolean).join(' ') }, wall);
}
