// The inverse of `tune`, and the step from one tuning to the next.
import type { PodTemplate } from '../api/objects.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import { restoreVariable, variableHolds } from './env.ts';
import { flagHolds, restoreFlag } from './flags.ts';
import { slotOf } from './knobs.ts';
import type { Edit } from './record.ts';
import type { Request } from './requests.ts';
import { argumentHolds, moduleHolds, removeArgument, removeModule } from './settings-module.ts';
import { containerOf, tune, type Program, type TuneResult } from './tune.ts';

/** Whether the template still has the value that this edit gave it. */
export function stillHolds(template: PodTemplate, { container: name, change }: Edit): boolean {
  const container = containerOf(template, name);
  if (!container) return false;
  switch (change.type) {
    case 'flag':
      return flagHolds(container, change);
    case 'env':
      return variableHolds(container, change);
    case 'argument':
      return argumentHolds(container, change.name);
    case 'module':
      return moduleHolds(template, container);
  }
}

/** Undoes the edits that still hold our value. What others have changed since then stays. */
export function restore(template: PodTemplate, edits: Edit[]): PodTemplate {
  const draft = structuredClone(template);
  for (const { container: name, change } of edits.toReversed()) {
    const container = containerOf(draft, name);
    if (!container) continue;
    if (change.type === 'flag') restoreFlag(container, change);
    else if (change.type === 'env') restoreVariable(container, change);
    else if (change.type === 'argument') removeArgument(container, change.name);
    else removeModule(draft, container);
  }
  return draft;
}

/**
 * Tunes a template that holds `earlier` edits. The edits of the result lead back to the untuned template.
 * It is unchanged while it meets the requests and holds nothing of ours that they no longer need.
 */
export function retune(
  template: PodTemplate,
  earlier: Edit[],
  ...wanted: [spec: PolicySpec, controller: Program, requests: Request[]]
): TuneResult {
  const onTop = tune(template, ...wanted);
  if (earlier.length === 0) return onTop;
  const afresh = tune(restore(template, earlier), ...wanted);
  const held = earlier.filter((edit) => stillHolds(template, edit));
  const needed = new Set(afresh.edits.map(placeOf));
  if (!onTop.changed && held.every((edit) => needed.has(placeOf(edit)))) return { ...onTop, edits: held };
  return { ...afresh, changed: true };
}

function placeOf({ container, change }: Edit): string {
  return `${container}/${change.type}/${slotOf(change.name)}`;
}
