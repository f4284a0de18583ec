import { groupOf, type KubeObject } from '../../api/objects.ts';
import { selectName } from '../../api/selector.ts';
import { CRDS, type Resource } from '../../api/resources.ts';
import { resourceName } from '../../model/grants.ts';
import type { Target } from '../../model/target.ts';
import type { Monotonic } from '../../model/time.ts';
import { errorMessage } from '../../platform/kube/errors.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import { readLogs } from '../../target/logs.ts';
import type { Services } from '../duty.ts';
import type { Cause } from './rules/holding.ts';
import { findStaleCrd, unknownFieldsIn, type Crd, type StaleCrd } from './rules/stale-crd.ts';

const MAX_PODS_READ = 3;
const LOOK_AGAIN_MS = 5 * 60_000;

/** Looks for a stale CRD behind a loop, and follows the CRD for as long as the loop lasts. */
export class CrdInquiry {
  readonly #services: Services;
  readonly #resource: Resource;
  readonly #name: string;
  readonly #generation: Cache<number> | undefined;
  #lastLook: { fingerprint: string; staleCrd: StaleCrd | undefined; at: Monotonic } | undefined;

  constructor(services: Services, resource: Resource, wake: Wake) {
    this.#services = services;
    this.#resource = resource;
    this.#name = resourceName(resource);
    // The group of a CRD always holds a dot.
    if (services.config.namespaceScoped || !groupOf(resource.apiVersion).includes('.')) return;
    this.#generation = services.watches.cache<KubeObject, number>({
      kind: CRDS,
      fieldSelector: selectName(this.#name),
      metadataOnly: true,
      digest: ({ metadata }) => {
        wake();
        return metadata.generation ?? 0;
      },
      onState: () => wake(),
    });
  }

  /** Undefined while a trial would prove nothing: the CRD is not yet looked up, or no settled pod could loop. */
  cause(target: Target): Cause | undefined {
    const state = this.#generation?.state();
    if (state && !state.live && state.fault === 'Starting') return undefined;
    if (target.rollingOut || !target.pods.some(({ ready }) => ready)) return undefined;
    const fingerprint = this.#fingerprint(target);
    return {
      fingerprint,
      certain: this.#lastLook?.fingerprint === fingerprint && this.#lastLook.staleCrd !== undefined,
    };
  }

  /** A stale CRD stays so until it or the workload changes. While none is found, it looks again now and then. */
  async staleCrd(target: Target): Promise<StaleCrd | undefined> {
    if (!this.#generation) return undefined;
    const { kube, clock } = this.#services;
    const fingerprint = this.#fingerprint(target);
    const known = this.#lastLook?.fingerprint === fingerprint ? this.#lastLook : undefined;
    if (known && (known.staleCrd || clock.now() < known.at + LOOK_AGAIN_MS)) return known.staleCrd;

    const crd = await this.#orNothing(kube.get<Crd>(CRDS, { name: this.#name }));
    const clues = { profile: target.profile, version: target.version };
    const staleCrd = crd && findStaleCrd(crd, this.#resource, { ...clues, warnedFields: await this.#warnings(target) });
    this.#lastLook = { fingerprint, staleCrd, at: clock.now() };
    return staleCrd;
  }

  /** Changes with the CRD and the workload's spec. It leaves out the pods, since a mere restart cures no loop. */
  #fingerprint({ workload }: Target): string {
    return `${this.#generation?.items.get(this.#name)}/${workload.metadata.generation}`;
  }

  close(): void {
    this.#generation?.close();
  }

  async #warnings({ pods, lease, container }: Target): Promise<string[]> {
    const running = pods.filter(({ runningSince }) => runningSince !== undefined);
    const writers = lease?.holder ? running.filter(({ name }) => name === lease.holder) : running;
    const reads = writers.slice(0, MAX_PODS_READ).map(({ pod }) => readLogs(this.#services.kube, pod, container.name));
    return unknownFieldsIn((await this.#orNothing(Promise.all(reads)))?.join('\n') ?? '');
  }

  /** The loop is reported and stopped with or without these clues. */
  async #orNothing<T>(read: Promise<T>): Promise<T | undefined> {
    try {
      return await read;
    } catch (error) {
      this.#services.log.warn({ crd: this.#name, fault: errorMessage(error) }, 'cannot check for a stale CRD');
      return undefined;
    }
  }
}
