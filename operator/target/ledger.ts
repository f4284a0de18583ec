// Budgets and other state that must outlive us, in one ConfigMap for each target, in our own namespace.
import { createHash } from 'node:crypto';
import { GROUP } from '../api/names.ts';
import type { KubeObject } from '../api/objects.ts';
import { targetId, type TargetKey } from '../api/policy.ts';
import { CONFIGMAPS, resourcePath } from '../api/resources.ts';
import { withoutManagedFields } from '../model/managed-fields.ts';
import { retrying } from '../platform/kube/errors.ts';
import type { Platform } from '../platform/platform.ts';

const LEDGER_LABEL = `${GROUP}/ledger`;
const TARGET_KEY = 'target';
const MAX_ATTEMPTS = 5;

interface LedgerObject extends KubeObject {
  data?: Record<string, string>;
}

/** It outlives policies, incidents and releases. */
export interface Ledger {
  read<T>(target: TargetKey, section: string): T | undefined;
  /** Compare and swap; `change` may run again. Undefined drops the section, and an equal value writes nothing. */
  update<T>(target: TargetKey, section: string, change: (current: T | undefined) => T | undefined): Promise<void>;
  /** That section for every target that has it. */
  all<T>(section: string): { target: TargetKey; value: T }[];
}

export function ledgerName(target: TargetKey): string {
  return `watchpolicy-ledger-${createHash('sha256').update(targetId(target)).digest('hex').slice(0, 20)}`;
}

/** A section that cannot be read throws: taking it for empty would reset a budget. */
function section<T>(object: LedgerObject | undefined, name: string): T | undefined {
  const text = object?.data?.[name];
  if (text === undefined) return undefined;
  try {
    return JSON.parse(text) as T;
  } catch (cause) {
    throw new Error(`ConfigMap ${object?.metadata.name}: data.${name} is not JSON; repair or delete it`, { cause });
  }
}

export async function loadLedger({
  kube,
  config,
  log,
}: Pick<Platform, 'kube' | 'log'> & { config: { namespace: string } }): Promise<Ledger> {
  const { namespace } = config;
  const objects = new Map<string, LedgerObject>();
  const remember = (name: string, object: LedgerObject | undefined): void => {
    if (object) objects.set(name, withoutManagedFields(object));
    else objects.delete(name);
  };
  for await (const object of kube.list<LedgerObject>(CONFIGMAPS, { namespace, labelSelector: LEDGER_LABEL })) {
    remember(object.metadata.name, object);
  }

  async function store(target: TargetKey, name: string, key: string, text: string | undefined): Promise<void> {
    const current = objects.get(name);
    const isOnlySection = Object.keys(current?.data ?? {}).every((other) => other === TARGET_KEY || other === key);
    if (current && isOnlySection && text === undefined) {
      // Targets come and go, and an empty ledger for each would pile up.
      const preconditions = { resourceVersion: current.metadata.resourceVersion };
      const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions };
      await kube.request('DELETE', resourcePath(CONFIGMAPS, { namespace, name }), { body });
      return remember(name, undefined);
    }
    if (current) {
      const patch = { metadata: { resourceVersion: current.metadata.resourceVersion }, data: { [key]: text ?? null } };
      remember(name, await kube.patch(CONFIGMAPS, { namespace, name }, patch));
      return;
    }
    const data = { [TARGET_KEY]: JSON.stringify(target), [key]: text };
    const metadata = { name, namespace, labels: { [LEDGER_LABEL]: 'v1' } };
    remember(name, await kube.create(CONFIGMAPS, { metadata, data }));
  }

  /** After a write whose outcome we never heard, our copy may be behind. */
  const doubtful = new Set<string>();

  return {
    read: (target, key) => section(objects.get(ledgerName(target)), key),

    update(target, key, change) {
      const name = ledgerName(target);
      return retrying([404, 409], MAX_ATTEMPTS, async () => {
        if (doubtful.has(name)) remember(name, await kube.get(CONFIGMAPS, { namespace, name }));
        doubtful.delete(name);
        const text = JSON.stringify(change(section(objects.get(name), key))) as string | undefined;
        if (text === objects.get(name)?.data?.[key]) return;
        await store(target, name, key, text).catch((error: unknown) => {
          doubtful.add(name);
          throw error;
        });
      });
    },

    all<T>(key: string) {
      return [...objects.values()].flatMap((object) => {
        try {
          const value = section<T>(object, key);
          const target = value === undefined ? undefined : section<TargetKey>(object, TARGET_KEY);
          return value === undefined || !target ? [] : [{ target, value }];
        } catch (err) {
          log.warn({ err }, 'skipping an unreadable ledger');
          return [];
        }
      });
    },
  };
}
