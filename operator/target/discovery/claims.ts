// Decides which controller answers for which kind.
import { groupOf, sameKind } from '../../api/objects.ts';
import type { Profile } from '../../api/profile-schema.ts';
import type { Resource } from '../../api/resources.ts';
import { BUILT_IN_GROUP } from '../../model/grants.ts';
import {
  commonReach,
  isSomewhere,
  mayWriteSomething,
  reachOf,
  WRITE_VERBS,
  type Grant,
  type Reach,
} from '../../model/rbac.ts';
import type { Profiles } from '../../profiles/recognise.ts';
import { isRecognised, type Controller, type ClusterFacts } from './controllers.ts';
import type { KindPreviews, Preview } from './previews.ts';
import { settle } from './settle.ts';

export interface Claim extends Preview {
  controller: Controller;
  resource: Resource;
  /** Why we take the kind to be this controller's. */
  ground: 'rights' | 'right to write status' | 'field manager' | 'profile';
  /** Where the controller handles the kind. */
  reach: Reach;
  /** Namespaces within its reach that a better claim has. */
  except?: string[];
  /** Others with as good a claim. */
  rivals: Controller[];
}

/** Go names a writer after its binary, and many binaries have one of these names. */
const COMMON_NAMES = ['manager', 'controller', 'operator', 'main', 'app'];

function writesUnderOwnName({ key, container, profile }: Controller, managers: string[]): boolean {
  const programs = [container.image?.replace(/[:@][^/]*$/, ''), container.command?.[0]];
  const names = [key.name, ...(profile.fieldManagers ?? []), ...programs.map((path) => path?.split('/').at(-1))];
  return managers.some((manager) => names.includes(manager) && !COMMON_NAMES.includes(manager));
}

/** Whether it is a framework, such as kopf, that its field manager gives away. */
export function isToldByWrites({ kinds, fieldManagers }: Profile): boolean {
  return !kinds && fieldManagers !== undefined;
}

function frameworkOf(profiles: Profiles, managers: string[]): Profile | undefined {
  return profiles
    .all()
    .find((each) => isToldByWrites(each) && each.fieldManagers?.some((name) => managers.includes(name)));
}

/** Where these grants let it both watch and write. */
function writeReach(grants: Grant[], resource: Resource, subresource = ''): Reach {
  const written = { ...resource, plural: resource.plural + subresource };
  return commonReach(reachOf(grants, resource, ['watch']), reachOf(grants, written, WRITE_VERBS));
}

export async function claimWithin(
  previews: KindPreviews,
  controller: Controller,
  resource: Resource,
  rights: Reach,
): Promise<Claim | undefined> {
  const reach = resource.namespaced ? commonReach(rights, controller.scope.namespaces ?? 'all') : rights;
  if (!isSomewhere(reach)) return undefined;
  return { controller, resource, ground: 'rights', reach, rivals: [], ...(await previews.of(resource, reach)) };
}

/** Where it may watch the kind. If we see no such right, all namespaces are assumed. */
export function watchReach({ grants }: Controller, resource: Resource): Reach {
  const reach = reachOf(grants, resource, ['watch']);
  return isSomewhere(reach) ? reach : 'all';
}

async function claimByProfile(
  previews: KindPreviews,
  controller: Controller,
  resource: Resource,
): Promise<Claim | undefined> {
  if (!resource.namespaced && Array.isArray(controller.scope.namespaces)) return undefined;
  const claim = await claimWithin(previews, controller, resource, watchReach(controller, resource));
  return claim && { ...claim, ground: 'profile' };
}

/** Dashboards and deployment tools may edit a kind too, so the right to write it is not enough. */
async function claimByConduct(
  previews: KindPreviews,
  controller: Controller,
  resource: Resource,
  profiles: Profiles,
): Promise<Claim | undefined> {
  const { grants } = controller;
  const group = groupOf(resource.apiVersion);
  const rights = mayWriteSomething(grants) ? writeReach(grants, resource) : 'all';
  const claim = await claimWithin(previews, controller, resource, rights);
  if (!claim) return undefined;
  if (writesUnderOwnName(controller, claim.managers)) return { ...claim, ground: 'field manager' };

  const naming = grants.filter(({ apiGroups, forPeople }) => !forPeople && apiGroups?.includes(group));
  const reporting = await claimWithin(previews, controller, resource, writeReach(naming, resource, '/status'));
  if (reporting) return { ...reporting, ground: 'right to write status' };
  const needsStatus = resource.statusSubresource && !isRecognised(controller) && !frameworkOf(profiles, claim.managers);
  return needsStatus ? undefined : claimWithin(previews, controller, resource, writeReach(naming, resource));
}

function mayHandle({ profile, grants }: Controller, resource: Resource, { rightsKnown }: ClusterFacts): boolean {
  if (profile.kinds) return profile.kinds.some((kind) => sameKind(kind, resource));
  if (BUILT_IN_GROUP.test(groupOf(resource.apiVersion))) return false;
  return isSomewhere(writeReach(grants, resource)) || (!rightsKnown && !mayWriteSomething(grants));
}

/** Each served kind that some of the candidates may handle, with those candidates. It reads no object. */
export function contenders(candidates: Controller[], cluster: ClusterFacts): Map<Resource, Controller[]> {
  const entries = [...Map.groupBy(cluster.served, ({ apiVersion }) => groupOf(apiVersion))].flatMap(
    ([group, kinds]) => {
      // Most candidates have nothing to do with most groups, and there can be thousands of both.
      const near = candidates.filter(
        ({ profile, grants }) =>
          profile.kinds ||
          !cluster.rightsKnown ||
          grants.some(({ apiGroups }) => apiGroups?.includes(group) || apiGroups?.includes('*')),
      );
      return kinds.map((kind) => [kind, near.filter((each) => mayHandle(each, kind, cluster))] as const);
    },
  );
  return new Map(entries.filter(([, controllers]) => controllers.length > 0));
}

/** Also gives a generic controller the profile of the framework that its writes show. */
export async function findClaims(
  previews: KindPreviews,
  contested: Map<Resource, Controller[]>,
  profiles: Profiles,
): Promise<Claim[]> {
  const byKind = [...contested].map(async ([resource, controllers]) => {
    const claims = await Promise.all(
      controllers.map((each) =>
        each.profile.kinds
          ? claimByProfile(previews, each, resource)
          : claimByConduct(previews, each, resource, profiles),
      ),
    );
    return claims.filter((claim) => claim !== undefined);
  });
  const claims = settle((await Promise.all(byKind)).flat());
  for (const { controller, managers } of claims) {
    // A framework's command is often inside the image, where only its writes give it away.
    if (!isRecognised(controller)) controller.profile = frameworkOf(profiles, managers) ?? controller.profile;
  }
  return claims;
}
