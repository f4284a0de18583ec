// The failure of cluster-api-operator 0.19: after a restart, a provider stays Ready=False although its Deployment runs.
import assert from 'node:assert/strict';
import { deployPuppet } from './controllers-puppet.ts';
import type { TestController } from './controllers-target.ts';
import { get, ref, remove, type Ref } from './objects.ts';
import { condition, waitForCondition } from './policies.ts';
import { eventually } from './wait.ts';

export const mirrorsDeployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  condition: 'Ready',
  ownedCondition: 'Available',
};

export class LostWakeup {
  readonly controller: TestController;
  readonly provider: Ref;
  /** Not applied yet. It sets no resync period, so that only a nudge can explain a recovery. */
  readonly policy: Ref;

  constructor(controller: TestController) {
    this.controller = controller;
    this.provider = controller.object('core', { value: 'v1' });
    this.policy = controller.policy({ kinds: [controller.kindRule({ owns: [mirrorsDeployment] })] });
  }

  /** Creates the provider, and waits until it is Ready. */
  async install(): Promise<this> {
    await this.controller.put('core', this.provider['spec']);
    await waitForCondition(this.provider, 'Ready');
    return this;
  }

  /** Replaces the controller's pod, and waits until the new one has set Ready=False. Gives when it took the Lease. */
  async restart(): Promise<number> {
    const { namespace, name } = this.controller;
    const before = await condition(this.provider, 'Ready');
    await remove(await this.controller.leader());
    await eventually(
      async () => (await condition(this.provider, 'Ready'))?.lastTransitionTime !== before?.lastTransitionTime,
    );
    return Date.parse((await get(ref('Lease', namespace, name))).spec.acquireTime);
  }

  /** Waits until the provider is Ready again. Gives the seconds since `since`. */
  async recovered(since: number, timeoutMs = 60_000): Promise<number> {
    await waitForCondition(this.provider, 'Ready', { timeoutMs, intervalMs: 100 });
    assert(Number.isFinite(since), 'the Lease has no acquireTime');
    return (Date.now() - since) / 1000;
  }
}

/** The scenario without Go. The chart needs `rbacFor([namespace])`. */
export async function lostWakeupOnPuppet(namespace: string): Promise<LostWakeup> {
  const kinds = [{ kind: 'Provider', ownsDeployment: true }];
  return new LostWakeup(await deployPuppet({ namespace, name: 'provider-operator', kinds, lease: {} })).install();
}
