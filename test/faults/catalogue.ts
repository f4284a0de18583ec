// Every fault that the soak injects. Each heals before it returns.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { crdFor, type Puppet } from '../support/controllers.ts';
import { api, apply, component, eventually, find, patch, remove } from '../support/index.ts';
import type { Heal, Request } from './proxy.ts';
import type { Release, Replica } from './replicas.ts';
import type { Patient } from './world.ts';

export interface Scene {
  release: Release;
  patient: Patient;
  /** A healthy controller whose CRD comes and goes. */
  bystander: Puppet;
  /** Seeded, from 0 up to 1. */
  random(): number;
  /** The longest that a fault lasts. The soak's outlast the Lease. */
  longestMs: number;
}

type Fault = (scene: Scene) => Promise<void>;

const HOUR_MS = 3_600_000;
const isEviction = ({ path, query }: Request): boolean => path.endsWith('/eviction') && !query.has('dryRun');

/** Mostly brief, and now and then long. */
const duration = ({ random, longestMs }: Scene): number => 500 + random() ** 4 * longestMs;

async function during(scene: Scene, heals: Heal[]): Promise<void> {
  await sleep(duration(scene));
  for (const heal of heals) heal();
}

function onEach(act: (replica: Replica, scene: Scene) => void): Fault {
  return async (scene) => {
    for (const replica of scene.release.replicas) act(replica, scene);
    await sleep(500);
  };
}

function storm(code: number, retryAfterSeconds?: number): Fault {
  return (scene) => {
    const heals = scene.release.replicas.map(({ proxy }) => {
      const heal = proxy.refuse({ code, retryAfterSeconds });
      proxy.cutWatches('end');
      return heal;
    });
    return during(scene, heals);
  };
}

async function stillAlive(replicas: Replica[]): Promise<void> {
  for (const replica of replicas) {
    // A replica that has only just been started does not listen yet.
    assert(
      await eventually(async () => ({ ok: await replica.probe('/healthz') })).then(({ ok }) => ok),
      `${replica.name} failed liveness while only the API server was away`,
    );
  }
}

function outageOf(name: 'apiserver' | 'etcd'): Fault {
  return async ({ release }) => {
    await component('stop', name);
    try {
      await stillAlive(release.replicas);
    } finally {
      await component('start', name);
    }
    await eventually(() => api('GET', '/readyz', { raw: true }), { timeoutMs: 120_000 });
  };
}

/** The first replica is never killed, so that its memory can be followed from start to end. */
function killing(signal: 'SIGTERM' | 'SIGKILL'): Fault {
  return async ({ release }) => {
    const replica = release.replicas[1]!;
    await replica.stop(signal);
    await replica.start();
    await eventually(() => replica.probe('/healthz'));
  };
}

export const FAULTS: Record<string, Fault> = {
  'connection silently dropped': onEach(({ proxy }, { random }) => proxy.forgetWatches(() => random() < 0.3)),
  'stream cut mid-object': onEach(({ proxy }, { random }) => proxy.cutWatches(random() < 0.5 ? 'reset' : 'end')),
  '410 after compaction': onEach(({ proxy }) => proxy.failWatches()),
  '429 storm': storm(429, 1),
  '5xx storm': storm(503),
  'answers to writes lost': (scene) => {
    const after = ({ method }: Request) => (method !== 'GET' && scene.random() < 0.5 ? { code: 504 } : undefined);
    return during(
      scene,
      scene.release.replicas.map(({ proxy }) => proxy.intercept({ after })),
    );
  },
  'API server restart': outageOf('apiserver'),
  'etcd restart': outageOf('etcd'),
  async 'leader partitioned'(scene) {
    const leader = await scene.release.leader();
    const heal = leader.proxy.partition();
    await sleep(duration(scene));
    await stillAlive([leader]);
    heal();
  },
  'token rotated': ({ release }) => release.rotateToken(),
  async 'CRD deleted and recreated'({ bystander }) {
    const crd = crdFor(bystander.group, bystander.kind);
    await remove(crd);
    await eventually(async () => (await find(crd)) === undefined);
    await apply(crd);
    await eventually(() => bystander.put('a', { value: 'reborn' }));
  },
  async 'CRD version changed'(scene) {
    const crd = crdFor(scene.bystander.group, scene.bystander.kind);
    const [v1] = crd.spec.versions;
    const v2 = { ...v1, name: 'v2', storage: false };
    await patch(crd, { spec: { versions: [{ ...v1, served: false }, v2] } });
    await sleep(Math.min(3000, duration(scene)));
    await patch(crd, { spec: { versions: [v1] } });
  },
  // It strikes at the next eviction, whenever that comes.
  async 'target replaced mid-action'({ release, patient }) {
    const heals: Heal[] = release.replicas.map(({ proxy }) =>
      proxy.intercept({
        async before(request) {
          if (!isEviction(request) || !request.path.includes(`/${patient.puppet.namespace}/`)) return;
          for (const heal of heals) heal();
          await api('DELETE', `${request.path.replace(/\/eviction$/, '')}?gracePeriodSeconds=0`).catch(() => {});
        },
      }),
    );
  },
  'clock jump': (scene) => {
    const offsetMs = (scene.random() < 0.5 ? -1 : 1) * (1 + scene.random() * 48) * HOUR_MS;
    for (const replica of scene.release.replicas) replica.shiftClock(offsetMs);
    return during(
      scene,
      scene.release.replicas.map((replica) => () => replica.shiftClock(0)),
    );
  },
  async 'leader frozen'(scene) {
    const leader = await scene.release.leader();
    leader.signal('SIGSTOP');
    await during(scene, [() => leader.signal('SIGCONT')]);
  },
  SIGTERM: killing('SIGTERM'),
  SIGKILL: killing('SIGKILL'),
};
