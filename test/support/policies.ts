import assert from 'node:assert/strict';
import fs from 'node:fs/promises';
import path from 'node:path';
import { parse } from 'yaml';
import { apply, get, list, ref, type Ref } from './objects.ts';
import { repoRoot } from './process.ts';
import { eventually, type WaitOptions } from './wait.ts';

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

export function policy(namespace: string, name: string, spec: object): Ref {
  return { ...ref('WatchPolicy', namespace, name), spec };
}

function conditionIn(object: any, type: string): Condition | undefined {
  return object.status?.conditions?.find((candidate: Condition) => candidate.type === type);
}

export async function condition(object: Ref, type: string): Promise<Condition | undefined> {
  return conditionIn(await get(object), type);
}

/** Waits for a condition that speaks of the object's current spec. The status wanted defaults to True. */
export function waitForCondition(
  object: Ref,
  type: string,
  wanted: { status?: string; reason?: string } & WaitOptions = {},
): Promise<Condition> {
  const { status = 'True', reason } = wanted;
  return eventually(async () => {
    const live = await get(object);
    const found = conditionIn(live, type);
    const { namespace, name, generation } = live.metadata;
    const problem = `${namespace}/${name} should be ${type}=${status} ${reason ?? ''}, but has ${JSON.stringify(found)}`;
    assert(found?.status === status && (!reason || found.reason === reason), problem);
    assert((found.observedGeneration ?? generation) === generation, `${problem}, at generation ${generation}`);
    return found;
  }, wanted);
}

/** Oldest first. */
export async function incidents(namespace: string): Promise<any[]> {
  const found = await list(ref('WatchIncident', namespace));
  return found.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
}

/** Applies crds/ under Helm's name, so that a later `helm install` finds no conflict. */
export async function installCrds(): Promise<void> {
  for await (const file of fs.glob(path.join(repoRoot, 'crds/*.yaml'))) {
    await apply(parse(await fs.readFile(file, 'utf8')), { manager: 'helm' });
  }
}
