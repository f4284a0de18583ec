import type { PodTemplate } from '../../api/objects.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import type { SettingStatus } from '../../api/status-schema.ts';
import type { InputDocument } from '../../platform/input/documents.ts';
import { tune, type TuneResult } from '../../podspec/tune.ts';
import { hintsOf, recognise, type Profiles, type Recognition } from '../../profiles/recognise.ts';
import type { PolicySet } from './policies.ts';
import { templateOf } from './template.ts';
import { Workloads, placeOf, type PlacedWorkload } from './workloads.ts';

interface Names {
  policy: string;
  /** `Kind/name`. */
  target: string;
}

interface Tuned {
  workload: PlacedWorkload;
  controller: Extract<Recognition, { found: true }>;
  /** Before tuning. */
  template: PodTemplate;
  tuned: TuneResult;
  /** Settings that the policy asks for and that this controller does not have. */
  notes: string[];
}

interface Failure {
  problem: string;
  unmatched?: boolean;
}

export type TunedMatch = Names & Tuned;
export type Match = Names & (Tuned | Failure);

function describe(settings: SettingStatus[], ...ways: SettingStatus['met'][]): string[] {
  return settings.filter(({ met }) => ways.includes(met)).map(({ setting, detail }) => `${setting}: ${detail}`);
}

function tuneWorkload(workload: PlacedWorkload, spec: PolicySpec, profiles: Profiles): Tuned | Failure {
  const template = templateOf(workload);
  const controller = recognise(profiles, template.spec, hintsOf(spec));
  if (!controller.found) return { problem: `${placeOf(workload)}: ${controller.message}` };
  const tuned = tune(template, spec, controller);
  const refusals = describe(tuned.settings, 'Refused');
  if (refusals.length > 0) return { problem: `${placeOf(workload)}: cannot set ${refusals.join(' ')}` };
  return { workload, controller, template, tuned, notes: describe(tuned.settings, 'Unsupported', 'Nudge') };
}

/** Finds each policy's one target among the manifests, and tunes it as the operator would. */
export function matchPolicies(
  documents: InputDocument[],
  { policies, profiles }: PolicySet,
  defaultNamespace?: string,
): Match[] {
  const workloads = new Workloads(documents, defaultNamespace);
  const claims = new Map<PlacedWorkload, string>();
  return policies.map(({ metadata, spec }): Match => {
    const target = `${spec.target.kind ?? 'Deployment'}/${spec.target.name}`;
    const names = { policy: metadata.name, target };
    const namespace = metadata.namespace ?? defaultNamespace;
    const [workload, another] = workloads.find(target, namespace);
    if (!workload) {
      return {
        ...names,
        unmatched: true,
        problem: `matches no workload: ${workloads.explainMissing(target, namespace)}`,
      };
    }
    if (another) {
      return {
        ...names,
        problem: `matches both ${placeOf(workload)} and ${placeOf(another)}; name a namespace, or remove one`,
      };
    }
    const rival = claims.get(workload);
    if (rival) return { ...names, problem: `policy ${rival} has the same target; keep only one` };
    claims.set(workload, metadata.name);
    return { ...names, ...tuneWorkload(workload, spec, profiles) };
  });
}
