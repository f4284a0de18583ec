import type { Selector, KindRule } from '../api/kind-schema.ts';
import type { Container } from '../api/objects.ts';
import type { Profile, SettingSource } from '../api/profile-schema.ts';
import type { Target } from '../model/target.ts';
import { readSetting, type Reading } from '../podspec/read-setting.ts';
import { parseSelector } from './selector-text.ts';

type Scope = NonNullable<Profile['scope']>;
type Read = (source: SettingSource | undefined) => Reading;

const NAMESPACE = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** The objects that the controller handles, as far as its flags and variables say. Undefined: unknown. */
export interface ControllerScope {
  namespaces: string[] | 'all' | undefined;
  selector: KindRule['selector'];
}

function namespacesOf(scope: Scope, read: Read, own: string): ControllerScope['namespaces'] {
  const [listed, everywhere] = [read(scope.namespaces), read(scope.allNamespaces)];
  if (listed === 'unknown' || everywhere === 'unknown') return undefined;

  const names = listed.values.flatMap((value) => value.split(/[,\s]+/)).filter(Boolean);
  if (names.length === 1 && names[0] === '*') return 'all';
  // A pattern such as team-* or !kube-system leaves the scope unknown.
  if (names.length > 0) return names.every((name) => NAMESPACE.test(name)) ? [...new Set(names)] : undefined;

  const toggle = everywhere.values.at(-1);
  // The word after a bare switch reads as its value, so only a plain no counts as one.
  if (toggle !== undefined) return /^(f|false|0)$/i.test(toggle) ? [own] : 'all';
  return scope.whenUnset === 'own' ? [own] : scope.whenUnset;
}

function selectorOf({ selector }: Scope, read: Read): Selector | 'unknown' | undefined {
  const reading = read(selector);
  if (reading === 'unknown') return 'unknown';
  const text = reading.values.at(-1);
  if (!text) return undefined;
  return selector?.label ? { matchLabels: { [selector.label]: text } } : (parseSelector(text) ?? 'unknown');
}

/** The objects that the controller handles, as its own flags and variables say. */
export function controllerScope({ scope = {} }: Profile, container: Container, namespace: string): ControllerScope {
  const read: Read = (source) => (source ? readSetting(container, source, namespace) : { values: [] });
  const selector = selectorOf(scope, read);
  // A shard whose selector we cannot read must not answer for the other shards' objects.
  if (selector === 'unknown') return { namespaces: undefined, selector: undefined };
  return { namespaces: namespacesOf(scope, read, namespace), selector };
}

/** Whether nothing on its command line confines it. A flag that is set, and that we cannot read, may. */
export function isUnconfined({ profile, container, key }: Pick<Target, 'profile' | 'container' | 'key'>): boolean {
  const scope = { ...profile.scope, whenUnset: 'all' as const };
  return controllerScope({ ...profile, scope }, container, key.namespace).namespaces === 'all';
}
