// One controller under test: installs it, and does to it what the steps ask for.
import assert from 'node:assert/strict';
import { withKinds } from '../../operator/model/kind-facts.ts';
import { loadProfiles } from '../../operator/platform/profiles/load.ts';
import * as lab from '../support/index.ts';
import type { Ref } from '../support/index.ts';
import { workloadOf, type Installation } from './installation.ts';
import type { WatchProxy } from './proxy.ts';
import { revoke } from './rights.ts';

/** Limits in seconds that replace the policy's, so that a step need not wait for half an hour. */
export interface Limits {
  watch: number;
  reconcile: number;
  list: number;
}

export const PATIENCE = { timeoutMs: 240_000, intervalMs: 500 };
const FIRST = ['Namespace', 'CustomResourceDefinition'];

export class Subject {
  readonly installation: Installation;
  readonly proxy: WatchProxy;
  readonly workload: Ref;
  readonly namespace: string;
  readonly sampleNamespace: string;
  /** Three healthy objects, which is what it takes to show total silence. */
  readonly objects: Ref[] = [];
  /** The policy in force has short limits. */
  isHastened = false;
  #changes = 0;

  constructor(installation: Installation, proxy: WatchProxy, sampleNamespace: string) {
    this.installation = installation;
    this.proxy = proxy;
    this.workload = workloadOf(installation);
    this.namespace = this.workload.metadata?.namespace ?? '';
    this.sampleNamespace = sampleNamespace;
  }

  async install(): Promise<void> {
    const { manifests } = this.installation;
    const pod = this.workload.spec.template.spec;
    this.proxy.route(pod);
    // The lab is too small for the requests, and a liveness probe would cure a frozen process before we could.
    const forLab = { imagePullPolicy: 'Never', resources: { requests: { cpu: '50m' } }, livenessProbe: undefined };
    Object.assign(pod.containers[0], forLab);
    await lab.applyAll(manifests.filter(({ kind }) => FIRST.includes(kind)));
    await lab.applyAll(manifests.filter(({ kind }) => !FIRST.includes(kind)));
    await lab.rolledOut(this.workload, PATIENCE);
  }

  /** Applies the policy with its own timeouts or shorter ones, and waits until it is in force. */
  async enforce(limits?: Limits): Promise<void> {
    const { policy } = this.installation;
    const kinds = limits ? await this.#hastened(limits) : policy.spec.kinds;
    // The script needs more restarts than any ready policy allows.
    const restart = { ...policy.spec.restart, maxRestarts: 10, per: '1h', cooldown: '1s' };
    await lab.apply({ ...policy, spec: { ...policy.spec, kinds, restart, mode: 'Enforce' } });
    this.isHastened = limits !== undefined;
    await lab.waitForCondition(policy, 'Ready', PATIENCE);
    await lab.rolledOut(this.workload, PATIENCE);
  }

  async #hastened({ watch, reconcile, list }: Limits): Promise<object[]> {
    const { policy } = this.installation;
    const served: any[] = (await lab.find(policy))?.status?.kinds ?? [];
    const rules = policy.spec.kinds ?? withKinds(policy.spec, loadProfiles().get(policy.spec.profile)!).kinds;
    return rules.map((rule: any) => ({
      ...rule,
      apiVersion: served.find(({ kind }) => kind === rule.kind)?.apiVersion ?? rule.apiVersion,
      timeouts: { watch: rule.timeouts?.watch && `${watch}s`, reconcile: `${reconcile}s`, list: `${list}s` },
    }));
  }

  /** Retries, since a controller's webhook is away while its pod is replaced. */
  put(objects: Ref[]): Promise<Ref[]> {
    return lab.eventually(() => lab.applyAll(objects), PATIENCE);
  }

  async create(name: string): Promise<Ref> {
    const created = await this.put(await this.installation.samples.healthy(this.sampleNamespace, name));
    return created.at(-1)!;
  }

  async addTroubled(): Promise<void> {
    await this.put((await this.installation.samples.troubled?.(this.sampleNamespace)) ?? []);
  }

  async change(objects = this.objects): Promise<void> {
    const change = this.installation.samples.change(++this.#changes);
    for (const object of objects) await lab.eventually(() => lab.patch(object, change), PATIENCE);
  }

  async answered(objects = this.objects): Promise<void> {
    for (const object of objects) {
      await lab.eventually(async () => {
        const live = await lab.get(object);
        const state = `generation ${live.metadata.generation}, status ${JSON.stringify(live.status)}`;
        assert(this.installation.samples.isAnswered(live), `${live.kind} ${live.metadata.name} waits: ${state}`);
      }, PATIENCE);
    }
  }

  async pod(): Promise<any> {
    await lab.rolledOut(this.workload, PATIENCE);
    return (await lab.podsOf(this.namespace, this.workload.metadata?.name ?? '', this.workload.kind))[0];
  }

  /** The only pod, once it has answered a change. */
  async workingPod(): Promise<any> {
    const pod = await this.pod();
    const isAlone = async (): Promise<boolean> => {
      const pods = await lab.list(lab.ref('Pod', this.namespace));
      return pods.filter(({ spec }) => spec.serviceAccountName === pod.spec.serviceAccountName).length === 1;
    };
    await lab.eventually(isAlone, PATIENCE);
    await this.change();
    await this.answered();
    return pod;
  }

  async incidents(): Promise<any[]> {
    const all = await lab.incidents(this.namespace);
    return all.filter(({ spec, status }) => status && spec.policy === this.installation.policy.metadata?.name);
  }

  async signal(pod: any, signal: 'SIGSTOP' | 'SIGKILL'): Promise<void> {
    const id = pod.status.containerStatuses[0].containerID.replace('containerd://', '');
    await lab.attempt('ctr', ['--namespace', 'k8s.io', 'tasks', 'kill', '--signal', signal, id]);
  }

  revokeRight(): Promise<() => Promise<void>> {
    const { manifests, samples } = this.installation;
    const account = this.workload.spec.template.spec.serviceAccountName;
    const bindings = manifests.filter(({ subjects }) => subjects?.some(({ name }: any) => name === account));
    return revoke(bindings, samples.right);
  }
}
