import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { call, tolerate, type Resource } from './client.ts';
import { settings } from './process.ts';
import { FINALIZER, LAST_HANDLED, PAUSE_ANNOTATION, pluralOf, type PuppetKind } from './settings.ts';
import { answerTo, readyCondition } from './status.ts';

export const OWNED_LABEL = 'puppet.test/owner';

function pathOf({ kind, metadata }: Resource): string {
  return `/apis/${settings.group}/v1/namespaces/${metadata.namespace}/${pluralOf(kind)}/${metadata.name}`;
}

async function patch(object: Resource, body: object, subresource = ''): Promise<void> {
  await call('PATCH', pathOf(object) + subresource, body).catch(tolerate(404));
}

export function writeStatus(kind: PuppetKind, object: Resource, status: object): Promise<void> {
  return patch(object, { status }, kind.statusSubresource === false ? '' : '/status');
}

export function isLeftAlone({ spec, metadata }: Resource): boolean {
  return Boolean(spec?.ignore || spec?.suspend || metadata.annotations?.[PAUSE_ANNOTATION] === 'true');
}

async function setFinalizer(object: Resource, wanted: boolean): Promise<void> {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.includes(FINALIZER) === wanted) return;
  const others = finalizers.filter((name) => name !== FINALIZER);
  await patch(object, { metadata: { finalizers: wanted ? [...others, FINALIZER] : others } });
}

async function recordLastHandled(object: Resource): Promise<void> {
  const { [LAST_HANDLED]: recorded, ...annotations } = object.metadata.annotations ?? {};
  const essence = { spec: object.spec, ...(Object.keys(annotations).length > 0 && { metadata: { annotations } }) };
  const handled = `${JSON.stringify(essence)}\n`;
  if (recorded !== handled) await patch(object, { metadata: { annotations: { [LAST_HANDLED]: handled } } });
}

/** No replicas: it becomes Available like any other, and costs no pod. */
function deploymentFor({ apiVersion, kind, metadata: { name, uid } }: Resource): object {
  const labels = { [OWNED_LABEL]: name };
  return {
    metadata: { name, labels, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
    spec: {
      replicas: 0,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'localhost/unused' }] } },
    },
  };
}

const installed = new Set<string>();

/** Each process installs each object once, and leaves it to the Deployment's events to set Ready again. */
async function install(kind: PuppetKind, object: Resource): Promise<void> {
  const { uid, namespace, generation } = object.metadata;
  const answered = { observedGeneration: generation, value: object.spec?.value };
  if (installed.has(uid)) return writeStatus(kind, object, answered);
  const waiting = readyCondition(object, false, 'WaitingForDeployment', 'installed');
  await writeStatus(kind, object, { ...answered, conditions: [waiting] });
  await call('POST', `/apis/apps/v1/namespaces/${namespace}/deployments`, deploymentFor(object)).catch(tolerate(409));
  installed.add(uid);
}

async function answer(kind: PuppetKind, object: Resource): Promise<void> {
  const status = answerTo(object, kind.signal ?? 'generation');
  // Without the subresource our own write raises the generation, and chasing that would never end.
  const compared = kind.statusSubresource === false ? ['value'] : Object.keys(status);
  if (compared.every((field) => isDeepStrictEqual(status[field], object.status?.[field]))) return;
  await writeStatus(kind, object, status);
}

export async function reconcile(kind: PuppetKind, object: Resource): Promise<void> {
  if (isLeftAlone(object)) return;
  if (object.spec?.hang || settings.hang?.includes(object.metadata.name)) await new Promise(() => {});
  if (object.metadata.deletionTimestamp && !object.spec?.fail) return setFinalizer(object, false);
  if (kind.finalizer) await setFinalizer(object, true);
  if (object.status?.['observedGeneration'] !== object.metadata.generation) await sleep(object.spec?.workMs ?? 0);
  if (kind.ownsDeployment) return install(kind, object);
  return kind.signal === 'lastHandled' ? recordLastHandled(object) : answer(kind, object);
}
