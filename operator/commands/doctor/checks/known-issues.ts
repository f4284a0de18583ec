import { millis } from '../../../api/duration.ts';
import type { Container } from '../../../api/objects.ts';
import type { PolicySpec } from '../../../api/policy-schema.ts';
import { knobValue } from '../../../podspec/knob-value.ts';
import { inRange } from '../../../podspec/knobs.ts';
import type { Program } from '../../../podspec/tune.ts';
import type { CheckResult } from '../problem.ts';

/** `containers` are those of its pods, which may have been tuned at admission, or else that of its template. */
export function knownIssues(controller: Program, spec: PolicySpec, containers: Container[]): CheckResult[] {
  const { profile, version } = controller;
  return (profile.knownIssues ?? []).flatMap(({ versions, summary, fix, workaround }) => {
    const isWorkedAround = (container: Container): boolean =>
      workaround !== undefined &&
      (knobValue(workaround.knob, spec, controller, container) || Infinity) <= millis(workaround.atMost);
    if (!inRange(version, versions) || containers.every(isWorkedAround)) return [];
    return {
      severity: 'warning',
      class: 'KnownIssue',
      summary,
      evidence: [`It runs ${profile.description} ${version}`],
      fix,
    };
  });
}
