// What an on-call engineer reads about a kind's finding. Nothing here holds a count or an age.
import { formatDuration } from '../../../api/duration.ts';
import type { Stall, Unanswered } from './finding.ts';
import type { KindView } from './kind-view.ts';
import { isChange, type Wait } from './wait.ts';

const EXCLUDE = 'If the controller leaves them alone on purpose, exclude them with selector, pause or ignoreWhen.';

function overdue({ settings }: KindView, waits: readonly Wait[]): string {
  const { kind } = settings.resource;
  if (waits.every(({ signal }) => signal === 'Heartbeat')) {
    return `The heartbeat of some ${kind} objects has stopped for longer than its maxAge (${formatDuration(settings.heartbeatMs ?? 0)}).`;
  }
  return `Some ${kind} objects have waited longer than timeouts.reconcile (${formatDuration(settings.timeoutMs ?? 0)}) for an answer.`;
}

function describeHang({ settings, queue }: KindView): string {
  const { kind } = settings.resource;
  const what = queue?.reading.longestRunning
    ? `one ${kind} reconcile has been running`
    : `its ${kind} queue has not moved`;
  return `The controller's own metrics show that ${what} for longer than timeouts.reconcile (${formatDuration(settings.limitMs)}).`;
}

export function describeStall(
  view: KindView,
  { witness, class: type, waits }: Pick<Stall, 'witness' | 'class' | 'waits'>,
): string {
  const { kind } = view.settings.resource;
  if (witness === 'Probe')
    return `The controller's watch of ${kind} is dead: three probes in a row got no reaction, where earlier ones did.`;
  if (witness === 'Metrics')
    return type === 'StuckWorker'
      ? describeHang(view)
      : `${overdue(view, waits)} The controller's own metrics show that it never received the changes.`;
  if (witness === 'Promise') {
    return `${overdue(view, waits)} Their signal is named, so every change should get one${type === 'StuckWorker' ? ', and the controller is at work on others or on them' : ''}.`;
  }
  return waits.some(isChange)
    ? `${overdue(view, waits)} It has answered such edits before, and has answered nothing since.`
    : overdue(view, waits);
}

function whatWouldProveIt({ settings, ownQueue }: KindView, waits: readonly Wait[]): string {
  const ways = [
    !settings.promised && waits.some(isChange) && 'name progress.signal if every change gets that answer',
    settings.probeEveryMs === undefined &&
      settings.facts.nudge !== 'never' &&
      (ownQueue || settings.echoes ? 'set nudge and timeouts.watch to have it probed' : undefined),
  ].filter(Boolean);
  return ways.length > 0 ? ` To let a restart follow, ${ways.join(', or ')}.` : '';
}

export function describeUnanswered(view: KindView, reason: Unanswered['reason'], waits: readonly Wait[]): string {
  const { kind } = view.settings.resource;
  switch (reason) {
    case 'Heard':
      return `${overdue(view, waits)} The controller hears them and its workers are free, so it chose not to write. ${EXCLUDE}`;
    case 'Backlog':
      return `${overdue(view, waits)} The controller is working through a backlog, which a restart would lengthen. Raise its concurrency.`;
    case 'OutlastedStart':
      return `${overdue(view, waits)} They were already waiting when the controller last started, so a restart would not help. ${EXCLUDE}`;
    case 'HangOutlastedRestart':
      return `${describeHang(view)} The hang came back after a restart and gets no other. Repair or remove the object that causes it.`;
    case 'ProbeFailed':
      return `Probes of ${kind} get no reaction. Either its watch is dead or the controller ignores that nudge: it has not been seen to react to one on these objects, so it is not restarted.`;
    default:
      return `${overdue(view, waits)} Nothing shows that the controller is at fault, so it is not restarted. ${EXCLUDE}${whatWouldProveIt(view, waits)}`;
  }
}
