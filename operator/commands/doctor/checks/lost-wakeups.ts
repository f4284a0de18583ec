import { NUDGE_ANNOTATION } from '../../../api/names.ts';
import { splitKey } from '../../../api/objects.ts';
import { plus, type WallTime } from '../../../model/time.ts';
import { someOf } from '../../text.ts';
import type { CheckResult } from '../problem.ts';
import type { Sample } from '../sample/take.ts';
import type { Subject } from '../subjects.ts';
import { policyAdvice } from './advice.ts';

export function lostWakeups(examined: Subject, sample: Sample, runningSince: WallTime): CheckResult[] {
  return sample.kinds.flatMap(({ owned }) =>
    owned.flatMap((each) => {
      const stale = each.stale(plus(sample.endedAt, -sample.durationMs / 2), runningSince);
      const [first] = stale;
      if (!first) return [];
      const { summary, subject } = each.tracker.finding(stale);
      const { namespace, name } = splitKey(each.tracker.ownedBy(first.owner)[0] ?? '');
      const target = namespace ? `${name} -n ${namespace}` : name;
      const touch = `kubectl annotate --overwrite ${each.tracker.rule.kind.toLowerCase()} ${target} ${NUDGE_ANNOTATION}=$(date +%s)`;
      return {
        severity: 'warning',
        class: 'LostWakeup',
        summary,
        evidence: [`${subject?.kind} ${someOf(stale.map(({ owner }) => owner))}`],
        fix: `Do not restart it. Touch what the object owns: ${touch}\n${policyAdvice(examined)}`,
      };
    }),
  );
}
