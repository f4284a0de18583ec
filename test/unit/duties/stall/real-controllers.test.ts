// What real controllers do, as models that write what they write, under the bundled profiles and ready policies.
import { describe, expect, test } from 'vitest';
import { OwnershipTracker } from '../../../../operator/duties/stall/rules/ownership.ts';
import { EPOCH, nameOf, stamp, type Store } from './world/cluster.ts';
import { NUDGE } from './world/controller.ts';
import { shipped } from './world/shipped.ts';
import { ECHO, MINUTE, PROBES, SECOND, World } from './world/world.ts';

const HOUR = 60 * MINUTE;
/** The ready policies' timeouts.watch, and 20 s. */
const PROMPTLY = 140 * SECOND;
const REQUESTED_AT = 'reconcile.fluxcd.io/requestedAt';
const statusOf = ({ store }: World, name: string) => store.objects.get(name).status;

function expectLeftAlone(world: World, incidents: string[], responsive: string): void {
  expect([world.witnesses(), world.incidents(), world.responsive()]).toEqual([[], incidents, responsive]);
}

function expectCured(world: World, within: number, type: string, witness: string): void {
  expect(world.pass(within).witnesses()).toEqual([witness]);
  world.pass(HOUR);
  expect([world.witnesses(), world.incidents()]).toEqual([[witness], [`${type} Recovered`]]);
}

describe('Flux', () => {
  /** It reports Progressing as it starts on a new spec, and the generation and the request only as it ends. */
  function flux(profile: string, kind: string, source = { revision: 'first' }): World {
    const ready = (status: string, { metadata }: any) => [
      { type: 'Ready', status, observedGeneration: metadata.generation },
    ];
    return shipped(profile, kind, {
      metrics: 'queue',
      workers: 4,
      ignoresStatus: true,
      defaultStatus: { observedGeneration: -1 },
      begins(object, store) {
        if (object.status.observedGeneration !== object.metadata.generation)
          store.setStatus(nameOf(object), { conditions: ready('Unknown', object) });
      },
      answers(object, store) {
        const { generation, annotations } = object.metadata;
        const outcome = object.spec.fail
          ? { conditions: ready('False', object) }
          : { conditions: ready('True', object), observedGeneration: generation, lastAppliedRevision: source.revision };
        store.setStatus(nameOf(object), { ...outcome, lastHandledReconcileAt: annotations?.[REQUESTED_AT] });
      },
    });
  }

  test('deaf: a new commit, which changes no Kustomization, is applied after a restart', () => {
    const source = { revision: 'first' };
    const world = flux('flux-kustomize', 'Kustomization', source).break({ deaf: true });
    source.revision = 'second';
    expectCured(world, PROMPTLY, 'DeadWatch', 'Probe');
    expect(statusOf(world, 'c').lastAppliedRevision).toBe('second');
  });

  test('deaf: `flux reconcile` is answered after a restart', () => {
    const world = flux('flux-kustomize', 'Kustomization').break({ deaf: true });
    world.store.mark('c', 'annotations', { [REQUESTED_AT]: 'now' }, 'flux');
    expectCured(world, PROMPTLY, 'DeadWatch', 'Probe');
    expect(statusOf(world, 'c').lastHandledReconcileAt).toBeDefined();
  });

  test.for(['OCIRepository', 'Bucket'])('deaf to each %s', (kind) => {
    const world = flux('flux-source', kind).break({ deaf: true }).edit('a', { size: 2 });
    expectCured(world, PROMPTLY, 'DeadWatch', 'Probe');
  });

  test.for(['OCIRepository', 'Bucket'])('one %s hangs past its spec.timeout', (kind) => {
    const world = flux('flux-source', kind).break({ hangOn: 'b' }).edit('b', { timeout: '60s' });
    expect(world.pass(15 * MINUTE).witnesses()).toEqual([]);
    expectCured(world, 2 * MINUTE, 'StuckWorker', 'Metrics');
  });

  test.for(['a', 'new'])('healthy: Kustomization %s waits for an app that is never ready', (name) => {
    const spec = { interval: '1h', wait: true, workMs: HOUR - 30 * SECOND, fail: true };
    const world = flux('flux-kustomize', 'Kustomization').edit(name, spec);
    expectLeftAlone(world.pass(4 * HOUR), [], 'True Answering');
  });

  test('healthy: a git server is silent within spec.timeout', () => {
    const spec = { timeout: '30m', workMs: 30 * MINUTE, fail: true };
    const world = flux('flux-source', 'GitRepository').edit('a,b,c', spec);
    expect(world.pass(3 * HOUR).witnesses()).toEqual([]);
    expect(world.incidents()).toEqual([]);
  });
});

describe('cert-manager, deaf', () => {
  /** Only its conditions bear the generation, and its only series counts syncs as they start. */
  function certManager(): World {
    const world = shipped('cert-manager', 'Certificate', {
      metrics: 'heard',
      queueName: 'certificatesreadiness',
      answers(object, store) {
        const conditions = [{ type: 'Ready', status: 'True', observedGeneration: object.metadata.generation }];
        const isValid = Date.parse(object.status?.renewalTime) > EPOCH + store.time.now;
        const renewed = isValid ? {} : { renewalTime: stamp(store.time.now + 3 * HOUR) };
        store.setStatus(nameOf(object), { conditions, ...renewed }, 'cert-manager-certificates-readiness');
      },
    });
    return world.pass(15 * MINUTE);
  }

  test('renewalTime passes', () => {
    const world = certManager();
    const due = Date.parse(statusOf(world, 'c').renewalTime);
    world.pass(due - EPOCH - world.time.now - SECOND).break({ deaf: true });
    expectCured(world, PROMPTLY, 'DeadWatch', 'Probe');
    expect(Date.parse(statusOf(world, 'c').renewalTime)).toBeGreaterThan(due);
  });

  test('a new Certificate gets no status', () => {
    const world = certManager().break({ deaf: true }).edit('new', { size: 1 });
    expectCured(world, PROMPTLY, 'DeadWatch', 'Probe');
    expect(statusOf(world, 'new').conditions).toMatchObject([{ status: 'True' }]);
  });
});

test("cluster-api-operator: an AddonProvider's lost wake-up is seen, and is no reason to restart", () => {
  const world = shipped('cluster-api-operator', 'AddonProvider', { metrics: 'queue', ignoresStatus: true });
  world.store.setStatus('a', { conditions: [{ type: 'Ready', status: 'False' }] });
  const { resource, facts } = world.guard.last!.kinds[0]!.settings;
  const ownership = new OwnershipTracker(resource, facts.owns![0]!);
  ownership.seeOwner('ns/a', world.store.objects.get('a'), 0);
  const metadata = { namespace: 'ns', name: 'addon', ownerReferences: [{ ...resource, name: 'a' }] };
  ownership.seeOwned({ metadata, status: { conditions: [{ type: 'Available', status: 'True' }] } }, undefined, 0);
  expect([...ownership.disagreements.keys()]).toEqual(['ns/a']);
  expect(world.pass(HOUR).witnesses()).toEqual([]);
});

test('KEDA: an abandoned Lease is seen while no object changes', () => {
  const world = shipped('keda', 'ScaledObject', { metrics: 'queue' }).break({ frozen: true });
  expectCured(world, MINUTE, 'Leaderless', 'Lease');
});

describe('healthy', () => {
  test.for(['results.tekton.dev/pipelinerun', 'chains.tekton.dev/pipelinerun'])(
    'Tekton: %s holds runs',
    (finalizer) => {
      const world = shipped('tekton', 'PipelineRun', { metrics: 'queue', queueName: 'tektonpipelinerunreconciler' })
        .edit('free', { size: 1 }, { finalizers: [finalizer] })
        .edit('x,y,z', { held: true }, { finalizers: [finalizer] })
        .pass(MINUTE);
      for (const name of ['free', 'x', 'y', 'z']) world.store.delete(name);
      expectLeftAlone(world.pass(3 * HOUR), [], 'True Answering');
    },
  );

  test('external-dns reads no source while its provider is down', () => {
    const world = shipped('external-dns', 'DNSEndpoint').teach().break({ jammed: true }).edit('a,b,c', { size: 3 });
    expect(world.pass(3 * HOUR).witnesses()).toEqual([]);
    expect(world.responsive()).toMatch(/^False/);
  });

  test('Java Operator SDK: noFinalizerRemoval() during a slow clean-up', () => {
    const finalizers = ['widgets.example.com/finalizer'];
    const world = shipped('java-operator-sdk', 'Widget')
      .edit('free', { size: 1 }, { finalizers })
      .edit('x,y,z', { held: true }, { finalizers })
      .teach();
    for (const name of ['free', 'x', 'y', 'z']) world.store.delete(name);
    expectLeftAlone(world.pass(3 * HOUR), ['Unanswered Open'], 'False Unanswered');
  });

  /** It says when and what it compared, unless the spec is invalid. Then it writes a condition that has no `status`. */
  const argo = (skipped = new Set<string>()) =>
    shipped('argo-cd', 'Application', {
      metrics: 'queue',
      queueName: 'appreconciliationqueue',
      timerMs: 3 * MINUTE,
      ignoresStatus: true,
      answers(object, store) {
        if (skipped.has(nameOf(object))) return;
        const invalid = { conditions: [{ type: 'InvalidSpecError', message: 'No such project' }] };
        const compared = { reconciledAt: stamp(store.time.now), sync: { comparedTo: { source: object.spec.source } } };
        const status = object.spec.project === 'missing' ? invalid : compared;
        store.setStatus(nameOf(object), status);
      },
    }).pass(30 * MINUTE);

  test('Argo CD: Applications have an InvalidSpecError', () => {
    const world = argo()
      .edit('x,y,z', { size: 1 })
      .pass(10 * MINUTE)
      .edit('x,y,z', { project: 'missing' });
    expectLeftAlone(world.pass(3 * HOUR), [], 'True Answering');
  });

  test("Argo CD: skip-reconcile on a cluster's Secret stops that cluster's Applications", () => {
    const skipped = new Set<string>();
    const world = argo(skipped)
      .edit('x,y,z', { size: 1 })
      .pass(10 * MINUTE);
    for (const name of 'xyz') skipped.add(name);
    expectLeftAlone(world.pass(3 * HOUR), ['Unanswered Open'], 'False Unanswered');
  });

  test('Argo CD: its only cluster is skipped, while it reacts to the probes of another kind', () => {
    const kind = { apiVersion: 'example.com/v1', namespaces: ['ns'] };
    const heartbeat = { path: 'status.beat', maxAge: '10m' };
    const kinds = [
      { ...kind, kind: 'Widget', nudge: 'never', progress: { heartbeat } },
      { ...kind, kind: 'Project', ...PROBES, progress: ECHO },
    ];
    let isSkipped = false;
    const world = new World({
      kinds: ['Widget', 'Project'],
      policy: { target: { name: 'controller', metrics: { port: 8080 } }, kinds },
      metrics: 'queue',
      timerMs: 3 * MINUTE,
      ignoresStatus: true,
      answers(object, store) {
        const { generation, annotations } = object.metadata;
        const status = { observedGeneration: generation, echo: annotations?.[NUDGE], beat: stamp(store.time.now) };
        if (object.kind === 'Project' || !isSkipped) store.setStatus(nameOf(object), status);
      },
    });
    world.stores[1]!.edit('default', { size: 1 });
    world.pass(30 * MINUTE);
    isSkipped = true;
    expectLeftAlone(world.pass(3 * HOUR), ['Unanswered Open'], 'False Unanswered');
  });

  test('Argo CD: an InvalidSpecError hides no stall of the others', () => {
    const world = argo().edit('x', { project: 'missing' }).pass(MINUTE).break({ jammed: true });
    expect(world.pass(HOUR).witnesses()).toHaveLength(1);
  });
});

describe('kopf', () => {
  /** Its handlers skip what is labelled `ignored`, and `spec.note` is in `ignored_fields`. */
  function handle(object: any, store: Store): void {
    const { note: _, ...spec } = object.spec;
    const key = 'kopf.zalando.org/last-handled-configuration';
    const handled = JSON.stringify({ spec });
    if (object.metadata.labels?.ignored || object.metadata.annotations?.[key] === handled) return;
    store.mark(nameOf(object), 'annotations', { [key]: handled }, 'kopf');
  }
  const kopf = () => shipped('kopf', 'Widget', { metrics: 'position', answers: handle }).teach();

  test('healthy: filters exclude changed objects', () => {
    const world = kopf().label('a,b,c', { ignored: 'true' }).edit('a,b,c', { size: 3 });
    expectLeftAlone(world.pass(HOUR), ['Unanswered Open'], 'False Unanswered');
  });

  test('healthy: changes are in ignored_fields', () => {
    const world = kopf().edit('a,b,c', { size: 3, note: 1 }).pass(MINUTE).edit('a,b,c', { note: 2 });
    expectLeftAlone(world.pass(HOUR), ['Unanswered Open'], 'False Unanswered');
  });

  test('healthy: `kopf freeze`', () => {
    const world = kopf().break({ standingBy: true }).edit('a,b,c', { size: 3 });
    expectLeftAlone(world.pass(HOUR), [], 'Unknown StandingBy');
  });

  test('deaf: the same changes get it restarted', () => {
    expectCured(kopf().break({ deaf: true }).edit('a,b,c', { size: 3 }), 11 * MINUTE, 'DeadWatch', 'Metrics');
  });
});
