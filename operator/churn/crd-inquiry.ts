import { groupOf, type KubeObject } from '../api/objects.ts';
import type { Services, Target, Wake } from '../controller/contract.ts';
import type { Cache, Resource } from '../kube/contract.ts';
import { errorMessage } from '../kube/errors.ts';
import { CRDS } from '../kube/resources.ts';
import { readLogs } from '../observe/target-logs.ts';
import type { Cause } from './damping.ts';
import { findStaleCrd, unknownFieldsIn, type Crd, type StaleCrd } from './stale-crd.ts';

const MAX_PODS_READ = 3;

/** Looks for a stale CRD behind a loop, and follows the CRD for as long as the loop lasts. */
export class CrdInquiry {
  readonly #services: Services;
  readonly #resource: Resource;
  readonly #name: string;
  readonly #generation: Cache<number> | undefined;
  #finding: { fingerprint: string; staleCrd: StaleCrd | undefined } | undefined;

  constructor(services: Services, resource: Resource, wake: Wake) {
    this.#services = services;
    this.#resource = resource;
    const group = groupOf(resource.apiVersion);
    this.#name = `${resource.plural}.${group}`;
    // The group of a CRD always holds a dot.
    if (services.config.namespaceScoped || !group.includes('.')) return;
    this.#generation = services.watches.cache<KubeObject, number>({
      kind: CRDS,
      fieldSelector: `metadata.name=${this.#name}`,
      metadataOnly: true,
      digest: ({ metadata }) => {
        wake();
        return metadata.generation ?? 0;
      },
      onState: () => wake(),
    });
  }

  /** Undefined until the CRD has been looked up. */
  cause(target: Target): Cause | undefined {
    const state = this.#generation?.state();
    if (state && !state.live && state.fault === 'Starting') return undefined;
    // Not the pods: a crash cures nothing. The image and the rollout's end do count.
    const parts = [this.#generation?.items.get(this.#name), target.workload.metadata.generation, target.rollingOut];
    const fingerprint = parts.join('/');
    return { fingerprint, certain: this.#finding?.fingerprint === fingerprint && this.#finding.staleCrd !== undefined };
  }

  /** Reads the CRD and the logs once for each state of the CRD and the workload. */
  async staleCrd(target: Target): Promise<StaleCrd | undefined> {
    if (!this.#generation) return undefined;
    const fingerprint = this.cause(target)?.fingerprint ?? '';
    if (this.#finding?.fingerprint === fingerprint) return this.#finding.staleCrd;

    const crd = await this.#orNothing(this.#services.kube.get<Crd>(CRDS, { name: this.#name }));
    const clues = { profile: target.profile, version: target.version };
    const staleCrd = crd && findStaleCrd(crd, this.#resource, { ...clues, warnedFields: await this.#warnings(target) });
    this.#finding = { fingerprint, staleCrd };
    return staleCrd;
  }

  close(): void {
    this.#generation?.close();
  }

  async #warnings({ pods, lease, container }: Target): Promise<string[]> {
    const running = pods.filter(({ runningSince }) => runningSince !== undefined);
    const writers = lease?.holder ? running.filter(({ name }) => name === lease.holder) : running;
    const reads = writers
      .slice(0, MAX_PODS_READ)
      .map(({ pod }) => readLogs(this.#services.kube, pod, container.name, {}));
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
