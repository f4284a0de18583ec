// The kinds that the operator needs for a policy, as the cluster serves them.
import type { KindReference, Workload } from '../../api/objects.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import { WORKLOADS, type Resource } from '../../api/resources.ts';
import type { Profile } from '../../api/profile-schema.ts';
import { kindFacts, withKinds } from '../../model/kind-facts.ts';
import type { Kube } from '../../platform/kube/client.ts';
import { systemClock } from '../../platform/runtime/clock.ts';
import { recognise, type Profiles } from '../../profiles/recognise.ts';
import { KindLookup } from '../../target/kind-lookup.ts';

export interface PolicyToGrant {
  metadata: { namespace: string; labels?: Record<string, string> };
  spec: Pick<PolicySpec, 'kinds' | 'profile'> & Partial<Pick<PolicySpec, 'target'>>;
  status?: { target?: { profile: string } };
}

export class KindFinder {
  /** What was left out, and why. */
  readonly warnings = new Set<string>();
  readonly #kube: Kube;
  readonly #served: KindLookup;
  readonly #profiles: Profiles;

  constructor(kube: Kube, profiles: Profiles) {
    this.#kube = kube;
    this.#served = new KindLookup(kube, systemClock);
    this.#profiles = profiles;
  }

  async resourcesOf(policy: PolicyToGrant): Promise<Resource[]> {
    const { kinds, target } = policy.spec;
    const profile = await this.#profileOf(policy);
    const rules = profile && target ? withKinds({ kinds, target }, profile).kinds : (kinds ?? []);
    if (rules.length === 0)
      this.warnings.add(`the kinds of ${target?.name} are not known: set spec.profile or spec.kinds`);
    const resources: Resource[] = [];
    for (const rule of rules) {
      const resource = kinds ? await this.#named(rule) : await this.#served.resolveAnyVersion(rule, Infinity);
      if (!resource) continue;
      const owns = (profile ? kindFacts(profile, rule) : rule).owns ?? [];
      const owned = await Promise.all(owns.map((kind) => this.#named(kind)));
      resources.push(resource, ...owned.filter((one) => one !== undefined));
    }
    return resources;
  }

  async #named(kind: KindReference): Promise<Resource | undefined> {
    const resource = await this.#served.resolve(kind, Infinity);
    if (!resource) this.warnings.add(`the cluster does not serve ${kind.kind} (${kind.apiVersion}), so it is left out`);
    return resource;
  }

  async #profileOf({ metadata: { namespace }, spec, status }: PolicyToGrant): Promise<Profile | undefined> {
    const name = spec.profile ?? status?.target?.profile;
    if (name !== undefined) return this.#profiles.get(name);
    if (spec.kinds || !spec.target) return undefined;
    const { kind = 'Deployment', container } = spec.target;
    const workload = await this.#kube.get<Workload>(WORKLOADS[kind], { namespace, name: spec.target.name });
    const recognition = workload && recognise(this.#profiles, workload.spec.template.spec, { container });
    return recognition?.found ? recognition.profile : undefined;
  }
}
