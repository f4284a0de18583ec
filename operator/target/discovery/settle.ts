// Settles rival claims on a kind. A wrong answer here could have the wrong workload restarted.
import { groupOf } from '../../api/objects.ts';
import type { Reach } from '../../model/rbac.ts';
import type { Claim } from './claims.ts';
import { isRecognised } from './controllers.ts';

const STRENGTH: Record<Claim['ground'], number> = {
  rights: 0,
  'right to write status': 1,
  'field manager': 2,
  profile: 3,
};

/**
 * Better grounds come first; then any sign of being a controller; then the narrower reach; then the surer sign, which
 * is a Lease. Zero: as good as each other.
 */
function byMerit(a: Claim, b: Claim): number {
  const breadth = ({ reach }: Claim): number => (reach === 'all' ? Number.MAX_SAFE_INTEGER : reach.length);
  const signs = ({ controller }: Claim): number =>
    (controller.leases.length > 0 ? 2 : 0) + Number(isRecognised(controller));
  return (
    STRENGTH[b.ground] - STRENGTH[a.ground] ||
    Math.sign(signs(b)) - Math.sign(signs(a)) ||
    breadth(a) - breadth(b) ||
    signs(b) - signs(a)
  );
}

function coversReach(a: Reach, b: Reach): boolean {
  return a === 'all' || (b !== 'all' && b.every((namespace) => a.includes(namespace)));
}

/** Gives each namespace to the best of the claims on one kind. Instances of one product each keep their own. */
function settleKind(claims: Claim[]): Claim[] {
  const kept: Claim[] = [];
  for (const claim of claims.toSorted(byMerit)) {
    const better = claim.ground === 'profile' ? [] : kept;
    const holder = better.find(({ reach }) => coversReach(reach, claim.reach));
    if (!holder) kept.push({ ...claim, except: better.flatMap(({ reach }) => reach) });
    else if (byMerit(holder, claim) === 0) holder.rivals.push(claim.controller);
  }
  return kept;
}

/**
 * Controllers also create others' objects, such as Certificates. So for one that has a better claim somewhere, rights
 * alone count only within that claim's API group.
 */
function isMereUse(claim: Claim, all: Claim[]): boolean {
  const own = all.filter(({ ground }) => ground !== 'rights').map(({ resource }) => groupOf(resource.apiVersion));
  return own.length > 0 && !own.includes(groupOf(claim.resource.apiVersion));
}

export function settle(claims: Claim[]): Claim[] {
  const byController = Map.groupBy(claims, ({ controller }) => controller);
  const serious = claims.filter(
    (claim) => claim.ground !== 'rights' || !isMereUse(claim, byController.get(claim.controller) ?? []),
  );
  return [...Map.groupBy(serious, ({ resource }) => resource).values()].flatMap(settleKind);
}
