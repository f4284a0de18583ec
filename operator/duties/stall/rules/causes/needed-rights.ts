// The rights without which a controller cannot work, whatever its log says. Some log no refusal at all.
import type { Progress } from '../../../../api/kind-schema.ts';
import { groupOf } from '../../../../api/objects.ts';
import type { Profile } from '../../../../api/profile-schema.ts';
import type { Resource } from '../../../../api/resources.ts';
import { BUILT_IN_GROUP } from '../../../../model/grants.ts';
import { accessTo, type AccessRequest } from '../../../../model/rights.ts';

/** Each right costs an access review in each namespace. A refusal in a further one is found in the log. */
const MAX_NAMESPACES = 8;
const STATUS_SIGNALS = ['ObservedGeneration', 'Conditions'];

export interface HandledKind {
  resource: Resource;
  /** Empty if we do not know where the controller handles it. */
  namespaces: string[] | 'all';
  progress: Progress | undefined;
  /** The signals that its objects have shown working. */
  shown: readonly string[];
}

/** Any one of these requests meets the need. */
export type Need = AccessRequest[];

function places(namespaces: string[] | 'all'): (string | undefined)[] {
  return namespaces === 'all' ? [undefined] : namespaces.slice(0, MAX_NAMESPACES);
}

/** The status of a built-in kind is mostly written by Kubernetes itself. */
function answersInStatus({ resource, progress = {}, shown }: HandledKind): boolean {
  if (!resource.statusSubresource || BUILT_IN_GROUP.test(groupOf(resource.apiVersion))) return false;
  const fields = [progress.heartbeat?.path, progress.request?.echo, progress.canary?.echo, progress.dueDate];
  const signals = [progress.signal, ...shown];
  return (
    STATUS_SIGNALS.some((signal) => signals.includes(signal)) ||
    fields.some((field) => field?.startsWith('status.')) ||
    (progress.expression?.includes('object.status') ?? false)
  );
}

function needsOfKind(kind: HandledKind): Need[] {
  const { resource } = kind;
  return places(kind.namespaces).flatMap((namespace) => [
    ...['list', 'watch'].map((verb) => [accessTo(verb, resource, namespace)]),
    ...(answersInStatus(kind)
      ? [['update', 'patch'].map((verb) => accessTo(verb, resource, namespace, 'status'))]
      : []),
  ]);
}

export function neededRights(kinds: HandledKind[], { rights = [] }: Profile, ownNamespace: string): Need[] {
  const scopes = kinds.filter(({ resource }) => resource.namespaced).map(({ namespaces }) => namespaces);
  // A controller with cluster-scoped kinds alone is confined to no namespace.
  const isClusterWide = scopes.includes('all') || (kinds.length > 0 && scopes.length === 0);
  const handled = isClusterWide ? 'all' : [...new Set(scopes.flat())];
  const named = rights.flatMap(({ group = '', resource: path, verbs, where }) => {
    const [resource = '', subresource] = path.split('/');
    return places(where === 'own' ? [ownNamespace] : handled).flatMap((namespace) =>
      verbs.map((verb) => [{ verb, group, resource, subresource, namespace }]),
    );
  });
  return [...kinds.flatMap(needsOfKind), ...named];
}
