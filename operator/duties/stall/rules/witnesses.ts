// What turns overdue waits into proof that the controller is at fault. Each rule gives the waits that it rests on.
import { splitKey } from '../../../api/objects.ts';
import { mayHaveHeard, workersAreFree } from './alibis.ts';
import type { KindView } from './kind-view.ts';
import { hasGauges } from './queue-history.ts';
import { isChange, type Wait } from './wait.ts';

const SILENT_OBJECTS = 3;

/** Unless the policy lists its namespaces, a silent one beside busy ones may be another instance's. */
function isInServedNamespace({ tracker: { answers }, settings }: KindView, wait: Wait): boolean {
  const answeredThere = answers.byNamespace.get(splitKey(wait.key).namespace ?? '');
  if (settings.namesScope) return true;
  return answeredThere !== undefined && (answeredThere > wait.since || answers.lastAt <= wait.since);
}

/** The changes for whose silence the controller has no reason that we know of. */
export function plainChanges(view: KindView, waits: readonly Wait[]): Wait[] {
  return waits.filter(
    (wait) => isChange(wait) && !wait.doubt && !mayHaveHeard(view, wait) && isInServedNamespace(view, wait),
  );
}

export function brokenPromises(view: KindView, waits: readonly Wait[]): Wait[] {
  return view.settings.promised ? plainChanges(view, waits) : [];
}

/** Changes that the controller's own watch position shows it never received. */
export function undelivered({ ownQueue, tracker }: KindView, waits: readonly Wait[]): Wait[] {
  const position = ownQueue?.reading.position ?? Infinity;
  const isServed = ({ key }: Wait): boolean => tracker.answers.byNamespace.has(splitKey(key).namespace ?? '');
  return waits.filter(
    (wait) => isChange(wait) && wait.doubt !== 'Foreign' && isServed(wait) && (wait.resourceVersion ?? 0) > position,
  );
}

/** Edits of the sort that it answers, to objects that it had answered, with no answer of any kind since. */
function silentEdits(view: KindView, waits: readonly Wait[], all: readonly KindView[]): Wait[] {
  const { tracker, objects } = view;
  const lastAnswerAt = Math.max(...all.map((other) => other.tracker.answers.lastAt));
  const edits = plainChanges(view, waits).filter(
    (wait) => wait.began >= lastAnswerAt && tracker.isFamiliar(wait, objects.get(wait.key)),
  );
  const own = edits.filter(({ edit }) => edit && tracker.answers.managers.has(edit.answeredBy));
  // Where several answer this kind and none is named, the one that has gone silent need not be the target.
  const silent = new Set(own.map(({ edit }) => edit?.answeredBy));
  return tracker.answers.managers.isSubsetOf(silent) ? own : [];
}

function stoppedHeartbeats(view: KindView, waits: readonly Wait[], all: readonly KindView[]): Wait[] {
  const { tracker, objects, ownQueue, settings, timing } = view;
  // While it beats for others or reacts to probes, and its workers are seen to be free, it leaves these out on purpose.
  const workedAt = Math.max(tracker.answers.lastBeatAt, ...all.map(({ memory }) => memory.probe.reactedAt));
  const isAtWork = ownQueue && hasGauges(ownQueue.reading) && timing.now < workedAt + settings.limitMs;
  const stopped = waits.filter((wait) => {
    const { signal, key, since } = wait;
    if (signal !== 'Heartbeat' || (isAtWork && workersAreFree(view, wait))) return false;
    const digest = objects.get(key);
    const editedSince = (tracker.changes.get(key)?.began ?? -Infinity) >= since;
    return !editedSince && digest?.markers === digest?.answeredMarkers;
  });
  // One that we never saw beat may have ended long ago, and for good reason.
  if (stopped.length === tracker.timers.heartbeats.size && tracker.answers.shown.has('Heartbeat')) return stopped;
  const seenBeating = stopped.filter((wait) => wait.live);
  return seenBeating.length >= SILENT_OBJECTS ? seenBeating : [];
}

export function totalSilence(waitsOf: ReadonlyMap<KindView, readonly Wait[]>): Map<KindView, Wait[]> {
  const all = [...waitsOf.keys()];
  const edits = new Map(all.map((view) => [view, silentEdits(view, waitsOf.get(view) ?? [], all)]));
  const enough = edits.values().reduce((count, { length }) => count + length, 0) >= SILENT_OBJECTS;
  return new Map(
    all.map((view) => [
      view,
      [...((enough && edits.get(view)) || []), ...stoppedHeartbeats(view, waitsOf.get(view) ?? [], all)],
    ]),
  );
}
