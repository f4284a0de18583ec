// Field managers are names, not programs: one program may write under several, and one that only removes leaves none.
import { FIELD_MANAGER } from '../../../api/names.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { managersOf } from '../../../model/managed-fields.ts';
import type { Target } from '../../../model/target.ts';

/** Whether a field manager is the controller's. */
export type IsOwn = (manager: string) => boolean;

type Controller = Pick<Target, 'profile' | 'container'> & { key: { name: string } };

/** A manager is named after its program by default, and so as a rule are the container and the workload. */
export function ownManagers({ key, container, profile }: Controller, declared: readonly string[] = []): IsOwn {
  const names = new Set([...declared, ...(profile.fieldManagers ?? []), container.name]);
  return (manager) =>
    names.has(manager) || [key.name, profile.name].some((name) => `${manager}-`.startsWith(`${name}-`));
}

/** Two names that share only their first word, as `kube-scheduler` and `kube-proxy` do, are two programs. */
export function isOneProgram(managers: readonly string[], isOwn: IsOwn): boolean {
  const sharedWords = managers.length > 2 ? 1 : 2;
  const stems = managers.map((manager) =>
    manager
      .split(/[-_./]/)
      .slice(0, sharedWords)
      .join(),
  );
  return managers.every(isOwn) || new Set(stems).size <= 1;
}

/** Who most likely removes what `adder` keeps putting back: the controller, or else whoever made this child. */
export function likelyRemover({ metadata }: KubeObject, adder: string, isOwn: IsOwn): string | undefined {
  if (isOwn(adder)) return undefined;
  const others = new Set(managersOf(metadata));
  for (const known of [adder, FIELD_MANAGER]) others.delete(known);
  const [first] = others;
  return others.values().find(isOwn) ?? (others.size === 1 && metadata.ownerReferences ? first : undefined);
}
