// What became of the edits that no signal shows. They are never a witness, but they must not pass for health.
import { earliest, latest, NEVER, plus, type Monotonic } from '../../../model/time.ts';
import type { KindView } from './kind-view.ts';
import { lastHeard } from './probes.ts';
import { counterOf, hasTimer, isIdle } from './queue-history.ts';
import type { Wait } from './wait.ts';

/** The controller may count an edit before our own watch brings it. */
const OUR_LAG_MS = 2000;

export interface EditOutcomes {
  /** The counter of its idle queue has stood still ever since. */
  unheard: Wait[];
  /** Nothing can tell. */
  unknown: Wait[];
  deadline: Monotonic;
}

export function editOutcomes(view: KindView): EditOutcomes {
  const { tracker, ownQueue: queue, timing, settings } = view;
  const { timeoutMs = Infinity } = settings;
  const heardUpTo = latest(lastHeard(view, view.memory.probe), timing.countFrom);
  const found: EditOutcomes = { unheard: [], unknown: [], deadline: NEVER };
  for (const wait of tracker.unshown.waits) {
    const { since } = wait;
    const due = plus(latest(since, timing.graceEnds), timeoutMs + wait.extraMs);
    if (since <= heardUpTo) continue;
    if (timing.now < due) found.deadline = earliest(found.deadline, due);
    else if (!queue || !counterOf(queue.reading) || queue.firstAt > since || queue.at < since + OUR_LAG_MS)
      found.unknown.push(wait);
    else if (queue.roseAt < since - OUR_LAG_MS && isIdle(queue.reading)) found.unheard.push(wait);
    else if (hasTimer(queue)) found.unknown.push(wait);
  }
  return found;
}
