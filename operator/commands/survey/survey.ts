// Reads a cluster once, with a person's rights, and applies the rules by which the operator finds controllers.
import { objectKey, type KindReference, type Lease, type Workload } from '../../api/objects.ts';
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  DEPLOYMENTS,
  LEASES,
  ROLE_BINDINGS,
  ROLES,
  WORKLOADS,
  type Resource,
} from '../../api/resources.ts';
import { withoutManagedFields } from '../../model/managed-fields.ts';
import { digestBinding, digestRole, indexGrants, type Role, type Rule } from '../../model/rbac.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { contenders, findClaims, type Claim } from '../../target/discovery/claims.ts';
import {
  asCandidate,
  isRecognised,
  NO_NODE_LEASES,
  type ClusterFacts,
  type Controller,
} from '../../target/discovery/controllers.ts';
import { servedKinds } from '../../target/discovery/served-kinds.ts';
import { ClusterReader } from './reader.ts';

export interface Survey {
  served: Resource[];
  controllers: Controller[];
  claims: Claim[];
  /** The kinds that own a Deployment. */
  deploymentOwners: KindReference[];
}

export async function readClusterFacts(reader: ClusterReader, profiles: Profiles): Promise<ClusterFacts> {
  const served = await servedKinds(reader.kube);
  const gapsBefore = reader.gaps.size;
  const entry = (role: Role): [string, Rule[]] => [objectKey(role.metadata), digestRole(role)];
  const [roles, bindings] = await Promise.all([
    Promise.all([CLUSTER_ROLES, ROLES].map((kind) => reader.collect(kind, entry))),
    Promise.all([CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS].map((kind) => reader.collect(kind, digestBinding))),
  ]);
  const rightsKnown = reader.gaps.size === gapsBefore;
  const leases = await reader.collect<Lease>(LEASES, withoutManagedFields, { fieldSelector: NO_NODE_LEASES });
  return { profiles, served, grantsOf: indexGrants(new Map(roles.flat()), bindings.flat()), rightsKnown, leases };
}

/** Finds the controllers in one namespace, or in all, and the kinds that each handles. */
export async function survey(
  reader: ClusterReader,
  cluster: ClusterFacts,
  namespace: string | undefined,
  describe: (workload: Workload) => Controller | undefined = (workload) => asCandidate(workload, cluster),
): Promise<Survey> {
  const owners = new Map<string, KindReference>();
  const keep = (workload: Workload): Controller | undefined => {
    const references = workload.kind === DEPLOYMENTS.kind ? (workload.metadata.ownerReferences ?? []) : [];
    for (const { apiVersion, kind } of references) owners.set(`${apiVersion}/${kind}`, { apiVersion, kind });
    return describe(workload);
  };
  const lists = Object.values(WORKLOADS).map((resource) => reader.collect(resource, keep, { namespace }));
  const candidates = (await Promise.all(lists)).flat();
  const claims = await findClaims(reader.previews, contenders(candidates, cluster), cluster.profiles);
  const claimants = new Set(claims.flatMap(({ controller, rivals }) => [controller, ...rivals]));
  const controllers = candidates.filter((each) => claimants.has(each) || isRecognised(each) || each.leases.length > 0);
  return { served: cluster.served, controllers, claims, deploymentOwners: [...owners.values()] };
}
