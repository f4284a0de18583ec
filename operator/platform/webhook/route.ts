import type { V1LabelSelector } from '@kubernetes/client-node';
import { groupOf, objectKey, splitKey } from '../../api/objects.ts';
import type { Resource } from '../../api/resources.ts';
import type { AdmissionHandlers, RouteOwner } from '../../model/admission.ts';
import { aboutField, groupExpression, isGroup } from '../../model/loop-subject.ts';
import { identityOf } from '../../model/rbac.ts';
import type { ServiceAccountName } from '../../model/rights.ts';

/** Keeps each expression well below the API server's limit of 100,000 characters. */
const OBJECTS_PER_ROUTE = 200;
const IS_ONE_OF = ' in ';
const FLAGS = ['grouped', 'delays'] as const;

export type Hook = keyof AdmissionHandlers;

export interface Rule {
  operations: string[];
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  scope: 'Namespaced' | 'Cluster';
}

/** What one entry of the webhook configuration matches. */
export interface Match {
  rules: Rule[];
  /** Undefined for a cluster-scoped kind. */
  namespaces: string[] | undefined;
  objectSelector: V1LabelSelector;
  matchConditions: { name: string; expression: string }[];
}

/** Whom a match is for. It travels in the request's path, so any replica can answer. */
export interface Address extends Omit<RouteOwner, 'policy'> {
  hook: Hook;
  /** By `objectKey`. */
  policy: string;
}

export type Route = Address & Match;

/** The writes of one ServiceAccount to what is over budget. */
export interface LoopRoute {
  hook: 'damp' | 'throttle';
  resource: Resource;
  /** By `objectKey` or `groupKey`. */
  subjects: string[];
  delays?: boolean;
  writer: ServiceAccountName;
  profile: string;
}

/** The creation of pods in the policy's namespace. */
export interface PodRoute {
  selector: V1LabelSelector;
  profile: string;
}

export function formatAddress(address: Address): string {
  return [address.hook, address.policy, address.profile, ...FLAGS.filter((flag) => address[flag])].join('/');
}

export function parseAddress([hook, namespace, name, profile, ...rest]: string[]): Address | undefined {
  if ((hook !== 'damp' && hook !== 'throttle' && hook !== 'tune') || !namespace || !name || !profile) return undefined;
  const flags = FLAGS.filter((flag) => rest.includes(flag)).map((flag) => [flag, true] as const);
  return { hook, policy: objectKey({ namespace, name }), profile, ...Object.fromEntries(flags) };
}

export function podRoute(policy: string, { selector, profile }: PodRoute): Route {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return {
    hook: 'tune',
    policy,
    profile,
    rules: [creationOf('pods')],
    namespaces: [splitKey(policy).namespace ?? ''],
    objectSelector: {
      ...(Object.keys(matchLabels).length > 0 && { matchLabels }),
      ...(matchExpressions.length > 0 && { matchExpressions }),
    },
    matchConditions: [],
  };
}

export function creationOf(plural: string): Rule {
  return { operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: [plural], scope: 'Namespaced' };
}

export function loopRoutes(policy: string, route: LoopRoute): Route[] {
  const { hook, resource, subjects, writer, profile, delays } = route;
  const { user } = identityOf(writer);
  const routeFor = (keys: string[], grouped: boolean): Route => ({
    hook,
    policy,
    profile,
    ...(grouped && { grouped }),
    ...(delays && { delays }),
    rules: [ruleFor(route, grouped)],
    namespaces: resource.namespaced ? [...new Set(keys.map((key) => splitKey(key).namespace ?? ''))] : undefined,
    objectSelector: {},
    // A JSON string is also a CEL string, so names stay text.
    matchConditions: [
      { name: 'writer', expression: `request.userInfo.username == ${JSON.stringify(user)}` },
      { name: 'objects', expression: `${subjectExpression(resource, grouped)}${IS_ONE_OF}${JSON.stringify(keys)}` },
    ],
  });
  return [...Map.groupBy(subjects.toSorted(), isGroup)].flatMap(([grouped, keys]) =>
    Array.from({ length: Math.ceil(keys.length / OBJECTS_PER_ROUTE) }, (_, index) =>
      routeFor(keys.slice(index * OBJECTS_PER_ROUTE, (index + 1) * OBJECTS_PER_ROUTE), grouped),
    ),
  );
}

/** The inverse of `loopRoutes`. */
export function subjectsIn({ rules: [rule], matchConditions }: Route, { apiVersion, plural }: Resource): string[] {
  if (rule?.apiGroups[0] !== groupOf(apiVersion) || rule.resources[0]?.split('/')[0] !== plural) return [];
  const expression = matchConditions.find(({ name }) => name === 'objects')?.expression ?? '';
  try {
    return (JSON.parse(expression.slice(expression.indexOf(IS_ONE_OF) + IS_ONE_OF.length)) as unknown[]).map(String);
  } catch {
    // Edited by hand. The loop, if it goes on, is found again.
    return [];
  }
}

function subjectExpression(resource: Resource, grouped: boolean): string {
  if (grouped) return groupExpression(resource);
  // An object that is created with generateName has no name yet.
  return `${resource.namespaced ? 'request.namespace + "/" + ' : ''}request.?name.orValue("")`;
}

/** A deletion is never matched: it may be the answer to its owner's. */
function ruleFor({ hook, resource }: LoopRoute, grouped: boolean): Rule {
  const { apiVersion, plural, namespaced } = resource;
  const kind = {
    apiGroups: [groupOf(apiVersion)],
    apiVersions: apiVersion.split('/').slice(-1),
    scope: namespaced ? 'Namespaced' : 'Cluster',
  } satisfies Partial<Rule>;
  if (hook === 'damp') return { ...kind, operations: ['UPDATE'], resources: [`${plural}/status`] };
  if (grouped && !aboutField(resource)) return { ...kind, operations: ['CREATE'], resources: [plural] };
  return { ...kind, operations: ['CREATE', 'UPDATE'], resources: [plural, `${plural}/status`] };
}
