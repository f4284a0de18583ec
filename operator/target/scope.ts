// Where a kind may be watched: within what the policy asks, the target may list, and this release may read.
import type { KindRule } from '../api/kind-schema.ts';
import { NAMESPACES, type Resource } from '../api/resources.ts';
import { mayReadIn, namedScope, readable } from '../model/reach.ts';
import { accessTo, type AccessRequest } from '../model/rights.ts';
import type { Target } from '../model/target.ts';
import type { Config } from '../platform/config.ts';
import { controllerScope, isUnconfined, type ControllerScope } from '../profiles/scope.ts';
import type { TargetAccess } from './access.ts';

export interface Scope {
  /** Undefined: all that we may read. Empty: none. */
  namespaces: string[] | undefined;
  known: boolean;
  denied: AccessRequest[];
  /** It includes namespaces that this release may not read. */
  partlyHidden: boolean;
}

type Access = Pick<TargetAccess, 'may' | 'account'>;

async function mayListEverywhere(config: Config, access: Access, resource: Resource): Promise<boolean> {
  return !config.namespaceScoped && access.may(accessTo('list', resource), Infinity);
}

async function listed(config: Config, access: Access, resource: Resource, wanted: string[]): Promise<Scope> {
  const visible = wanted.filter((namespace) => mayReadIn(config, namespace));
  // One review can stand for many.
  const everywhere = visible.length > 2 && (await mayListEverywhere(config, access, resource));
  const namespaces: string[] = [];
  const denied: AccessRequest[] = [];
  for (const namespace of visible) {
    const request = accessTo('list', resource, namespace);
    if (everywhere || (await access.may(request, Infinity))) namespaces.push(namespace);
    else denied.push(request);
  }
  return { namespaces, known: true, denied, partlyHidden: visible.length < wanted.length };
}

/** Ask again in each reconcile: the answer follows the target's rights. */
export async function resolveScope(
  config: Config,
  access: Access,
  resource: Resource,
  wanted: ControllerScope['namespaces'],
): Promise<Scope> {
  if (Array.isArray(wanted) && resource.namespaced) return listed(config, access, resource, wanted);
  const partlyHidden = wanted === 'all' && resource.namespaced && readable(config) !== undefined;
  if (await mayListEverywhere(config, access, resource)) {
    return { namespaces: undefined, known: wanted === 'all', denied: [], partlyHidden };
  }
  if (wanted === 'all' && config.namespaceScoped && resource.namespaced) {
    return { ...(await listed(config, access, resource, readable(config) ?? [])), partlyHidden };
  }
  const own = access.account.namespace;
  const allowed = resource.namespaced && (await access.may(accessTo('list', resource, own), Infinity));
  const denied = allowed ? [] : [accessTo('list', resource, wanted === 'all' ? undefined : own)];
  return { namespaces: allowed ? [own] : [], known: false, denied, partlyHidden: false };
}

/** The scope of a namespaceSelector. Its labels are told only to a target that could read them, or works there. */
async function selectedScope(config: Config, access: Access, resource: Resource, selected: string[]): Promise<Scope> {
  const hidden = selected.filter((namespace) => !mayReadIn(config, namespace));
  if (await mayListEverywhere(config, access, resource)) {
    return { namespaces: undefined, known: true, denied: [], partlyHidden: hidden.length > 0 };
  }
  const scope = await listed(config, access, resource, selected);
  if (await mayListEverywhere(config, access, NAMESPACES)) return scope;
  let partlyHidden = false;
  for (const namespace of hidden) partlyHidden ||= await access.may(accessTo('list', resource, namespace), Infinity);
  return { ...scope, denied: [], partlyHidden };
}

export interface ScopeQuestion {
  rule: KindRule;
  resource: Resource;
  target: Pick<Target, 'profile' | 'container' | 'key'>;
  /** The namespaces that the rule's namespaceSelector selects. */
  selected: string[] | undefined;
}

/** The policy's word outranks the controller's flags. Where both are silent, a cluster-wide right means all. */
export async function scopeOfKind(config: Config, access: Access, question: ScopeQuestion): Promise<Scope> {
  const { rule, resource, target, selected } = question;
  const named = namedScope(rule);
  // Named namespaces are all reviewed, selected or not, so that no refusal tells of a label.
  if (selected && !Array.isArray(named)) return selectedScope(config, access, resource, selected);
  if (named === 'all' && !config.namespaceScoped && !(await mayListEverywhere(config, access, resource))) {
    return { namespaces: [], known: true, denied: [accessTo('list', resource)], partlyHidden: false };
  }
  if (named) return resolveScope(config, access, resource, named);
  const stated = controllerScope(target.profile, target.container, target.key.namespace).namespaces;
  const inferred =
    stated ?? (isUnconfined(target) && (await mayListEverywhere(config, access, resource)) ? 'all' : undefined);
  return resolveScope(config, access, resource, inferred);
}
