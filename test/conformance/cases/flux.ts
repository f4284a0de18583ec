import * as lab from '../../support/index.ts';
import type { Ref } from '../../support/index.ts';
import { fluxServer } from '../samples/flux-server.ts';
import { source } from '../samples/flux.ts';
import { asShipped, cured, deadWatch, guardsIdleWatch, type Step } from '../step-parts.ts';
import type { Subject } from '../subject.ts';
import { leftAlone, type Cases } from './parts.ts';

/** What `flux reconcile` writes, and what it then waits for. */
function reconcileRequest(object: Ref): { send: () => Promise<void>; isHandled: () => Promise<boolean> } {
  let before: unknown;
  const handledAt = async (): Promise<unknown> => (await lab.get(object)).status.lastHandledReconcileAt;
  const send = async (): Promise<void> => {
    before = await handledAt();
    const annotations = { 'reconcile.fluxcd.io/requestedAt': new Date().toISOString() };
    await lab.patch(object, { metadata: { annotations } });
  };
  return { send, isHandled: async () => (await handledAt()) !== before };
}

/** A troubled sample whose reconcile has begun and not succeeded. */
function atWork(kind: string, name: string, apiVersion: string): Step {
  return asShipped(
    leftAlone(async (subject) => {
      await subject.addTroubled();
      const object = { apiVersion, kind, metadata: { namespace: subject.sampleNamespace, name } };
      return async () => (await lab.condition(object, 'Reconciling'))?.status === 'True';
    }),
  );
}

export const kustomizeCases: Cases = {
  'Deaf: a new commit is not applied': asShipped(async (subject) => {
    const repository = source('GitRepository', subject.sampleNamespace, 'repository', {});
    const revision = `master@sha1:${Date.now().toString(16).padStart(40, '0')}`;
    await guardsIdleWatch(subject);
    return deadWatch(subject, {
      meanwhile: () => lab.patch(repository, { status: { artifact: { revision } } }, { subresource: 'status' }),
      caughtUp: async () => (await lab.get(subject.objects[0]!)).status.lastAppliedRevision === revision,
    });
  }),

  'Deaf: `flux reconcile` is not answered': asShipped(async (subject) => {
    const { send, isHandled } = reconcileRequest(subject.objects.at(-1)!);
    await guardsIdleWatch(subject);
    return deadWatch(subject, { meanwhile: send, caughtUp: isHandled });
  }),

  'Healthy: it waits an hour for an app that is never ready': atWork(
    'Kustomization',
    'a-never-ready',
    'kustomize.toolkit.fluxcd.io/v1',
  ),
};

async function fetchedSource(subject: Subject, kind: 'OCIRepository' | 'Bucket'): Promise<Ref> {
  const { address } = await fluxServer();
  const place = {
    OCIRepository: { url: `oci://${address}/fetched` },
    Bucket: { endpoint: address, bucketName: 'empty', region: 'lab' },
  }[kind];
  const object = source(kind, subject.sampleNamespace, 'fetched', { ...place, interval: '1h', insecure: true });
  await subject.answered(await subject.put([object]));
  return object;
}

/** Its other watches live on, so only this kind's own evidence can tell. */
function deafTo(kind: 'OCIRepository' | 'Bucket', resource: string): Step {
  return asShipped(async (subject) => {
    const object = await fetchedSource(subject, kind);
    await guardsIdleWatch(subject, kind);
    return deadWatch(subject, {
      resource,
      meanwhile: () => lab.patch(object, { spec: { ignore: `change-${Date.now()}` } }),
      caughtUp: async () => subject.installation.samples.isAnswered(await lab.get(object)),
    });
  });
}

export const sourceCases: Cases = {
  // Its requests to a registry ignore spec.timeout. The ready policy would wait a quarter of an hour.
  async 'An OCIRepository hangs on its registry (short limits)'(subject) {
    const { send, isHandled } = reconcileRequest(await fetchedSource(subject, 'OCIRepository'));
    const hang = async (): Promise<void> => {
      (await fluxServer()).hanging.add('fetched');
      await send();
    };
    return cured(subject, hang, { caughtUp: isHandled });
  },
  'Deaf to OCIRepositories alone': deafTo('OCIRepository', 'ocirepositories'),
  'Deaf to Buckets alone': deafTo('Bucket', 'buckets'),
  'Healthy: a git server is silent': atWork('GitRepository', 'silent-server', 'source.toolkit.fluxcd.io/v1'),
};
