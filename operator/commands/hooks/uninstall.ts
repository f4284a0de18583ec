import pLimit from 'p-limit';
import { FINALIZER } from '../../api/names.ts';
import { objectKey, type KubeObject } from '../../api/objects.ts';
import { targetOf, type WatchPolicy } from '../../api/policy.ts';
import { DEPLOYMENTS, PODS, POLICIES, resourcePath } from '../../api/resources.ts';
import { listScopes } from '../../model/reach.ts';
import type { Config } from '../../platform/config.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { hasCode, ignoring, unlessMissing } from '../../platform/kube/errors.ts';
import { systemClock } from '../../platform/runtime/clock.ts';
import { sleep } from '../../platform/runtime/sleep.ts';
import { createLogger } from '../../platform/telemetry/log.ts';
import { loadLedger } from '../../target/ledger.ts';
import { resumeAll } from '../../target/pauses.ts';
import { takeBackAll } from '../../target/set-aside.ts';

const RESTORE_WAIT_MS = 30_000;
const STOP_WAIT_MS = 60_000;
const PATCHES_AT_ONCE = 8;

export type ReleaseFlags = Pick<Config, 'namespace' | 'name' | 'managedNamespaces' | 'policySelector'>;

async function waitUntil(isDone: () => Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = systemClock.now() + timeoutMs;
  while (!(await isDone())) {
    if (systemClock.now() > deadline) return false;
    await sleep(250);
  }
  return true;
}

/** The release's policies that carry our finalizer. */
async function heldPolicies(kube: Kube, { managedNamespaces, policySelector }: ReleaseFlags): Promise<WatchPolicy[]> {
  const held: WatchPolicy[] = [];
  for (const namespace of listScopes(managedNamespaces)) {
    try {
      for await (const policy of kube.list<WatchPolicy>(POLICIES, { namespace, labelSelector: policySelector })) {
        if (policy.metadata.finalizers?.includes(FINALIZER)) held.push(policy);
      }
    } catch (error) {
      // The CRD is gone, or a managed namespace, and our Role with it.
      if (!hasCode(error, 404) && !(namespace && hasCode(error, 403))) throw error;
    }
  }
  return held;
}

async function stopOperator(kube: Kube, { namespace, name }: ReleaseFlags): Promise<void> {
  const scalePath = resourcePath(DEPLOYMENTS, { namespace, name }, 'scale');
  const scale = await unlessMissing(kube.request<{ status: { selector: string } }>('GET', scalePath));
  if (!scale) return;
  await kube.patch(DEPLOYMENTS, { namespace, name }, { spec: { replicas: 0 } }, { subresource: 'scale' });
  const fieldSelector = 'status.phase!=Failed,status.phase!=Succeeded';
  const running = { namespace, labelSelector: scale.status.selector, fieldSelector };
  const isGone = async (): Promise<boolean> => (await Array.fromAsync(kube.list(PODS, running))).length === 0;
  if (!(await waitUntil(isGone, STOP_WAIT_MS))) throw new Error(`the pods of ${namespace}/${name} did not stop`);
}

async function removeFinalizer(kube: Kube, { metadata }: KubeObject): Promise<void> {
  const path = `/metadata/finalizers/${metadata.finalizers?.indexOf(FINALIZER)}`;
  const patch = [
    { op: 'test', path, value: FINALIZER },
    { op: 'remove', path },
  ];
  try {
    await unlessMissing(kube.patch(POLICIES, metadata, patch, { type: 'json' }));
  } catch (error) {
    // Each replica does this, and another may have been first.
    const live = await kube.get(POLICIES, metadata);
    if (live?.metadata.finalizers?.includes(FINALIZER)) throw error;
  }
}

async function liftPauses(kube: Kube, release: ReleaseFlags): Promise<void> {
  const log = createLogger('warn');
  const ledger = await loadLedger({ kube, config: release, log });
  try {
    await resumeAll({ kube, ledger });
  } catch (err) {
    // A deleted namespace takes our Role with it, and no retry would bring that back.
    if (!hasCode(err, 403)) throw err;
    log.warn({ err }, 'could not lift a pause; it stays in the ledger');
  }
}

/** Leaves nothing that only a running operator could undo: no finalizer and no pause. Tuning stays. */
async function letGo(kube: Kube, release: ReleaseFlags, report: (line: string) => void): Promise<void> {
  // A pod has only its grace period for this.
  await pLimit(PATCHES_AT_ONCE).map(await heldPolicies(kube, release), async (policy) => {
    // A pod that was set aside for a trial of its tuning has no owner until it is put back.
    await takeBackAll(kube, targetOf(policy)).catch(ignoring(403));
    await removeFinalizer(kube, policy);
    report(`released ${objectKey(policy.metadata)}`);
  });
  await liftPauses(kube, release);
  report('lifted our pauses');
}

async function isUninstalled(kube: Kube, release: ReleaseFlags): Promise<boolean> {
  const own = await kube.get(DEPLOYMENTS, release);
  return !own || own.metadata.deletionTimestamp !== undefined;
}

/** As process 1 of a pod we miss a SIGTERM that comes while we start. We would then lead, and put finalizers back. */
export async function stopIfUninstalled(kube: Kube, release: ReleaseFlags): Promise<void> {
  if (await isUninstalled(kube, release).catch(() => false)) process.kill(process.pid, 'SIGTERM');
}

/**
 * Does the hook's work where nothing runs the hook. An operator that has stopped acting calls this as it exits. The
 * chart has Argo CD delete our rights only after our pods are gone.
 */
export async function letGoIfUninstalled(kube: Kube, release: ReleaseFlags): Promise<void> {
  const log = createLogger('info');
  try {
    if (await isUninstalled(kube, release)) await letGo(kube, release, (line) => log.info(line));
  } catch (err) {
    log.warn({ err }, 'could not clean up on the way out; after an uninstall, policies may keep our finalizer');
  }
}

/** The pre-delete hook. */
export async function prepareUninstall(
  kube: Kube,
  release: ReleaseFlags,
  report: (line: string) => void,
): Promise<void> {
  // A policy deleted just before the uninstall still has its target to restore.
  const isRestored = async (): Promise<boolean> =>
    (await heldPolicies(kube, release)).every(({ metadata }) => !metadata.deletionTimestamp);
  await waitUntil(isRestored, RESTORE_WAIT_MS);

  await stopOperator(kube, release);
  report('stopped the operator');
  await letGo(kube, release, report);
}
