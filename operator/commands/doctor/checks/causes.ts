// Causes that no restart cures: missing rights, slow lists, crash loops.
import { startupGraceMs } from '../../../api/policy.ts';
import type { Resource } from '../../../api/resources.ts';
import type { Cause, Trouble } from '../../../duties/stall/rules/causes.ts';
import type { HandledKind } from '../../../duties/stall/rules/causes/needed-rights.ts';
import { seekCause, type Lookups } from '../../../duties/stall/rules/causes/seek.ts';
import { findSuspect, logWanted } from '../../../duties/stall/rules/causes/suspect.ts';
import { describeSize } from '../../../duties/stall/rules/causes/wording.ts';
import { containerStatus } from '../../../model/crashes.ts';
import { isSomewhere, reachOf } from '../../../model/rbac.ts';
import type { Target } from '../../../model/target.ts';
import { latest, NO_DATE } from '../../../model/time.ts';
import { mayServiceAccount } from '../../../platform/kube/access.ts';
import { systemClock as clock } from '../../../platform/runtime/clock.ts';
import { knobFor } from '../../../podspec/knobs.ts';
import { largestList } from '../../../target/list-size.ts';
import { readHistory } from '../../../target/logs.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import { counted } from '../../text.ts';
import type { CheckResult } from '../problem.ts';
import type { KindSample } from '../sample/kind.ts';
import type { Subject } from '../subjects.ts';
import { cachedKinds, timeFullList } from './list-sizes.ts';

/** Without a symptom, these show a controller that is slowed or troubled, and not one that has stopped. */
const MILD: Cause['reason'][] = ['ClientThrottling', 'ServerThrottling', 'Errors'];

export interface CauseQuestion {
  subject: Subject;
  target: Target;
  kinds: KindSample[];
  trouble: Trouble | undefined;
  served: Resource[];
  timeLists: boolean;
}

export interface CauseAnswer {
  /** Only for classifying. No line of it is shown. */
  log: string;
  cause?: { found: Cause; result: CheckResult };
}

function handledKind({ claim, tracker, signals }: KindSample): HandledKind {
  const { controller, resource, reach } = claim;
  // Where we see no right at all, the reach is only a guess, and the right may be one that we cannot read.
  const known =
    controller.scope.namespaces ?? (isSomewhere(reachOf(controller.grants, resource, ['watch'])) ? reach : []);
  return { resource, namespaces: known, progress: tracker.settings.progress, shown: signals };
}

function lookups(reader: ClusterReader, { subject: { controller, claims }, served }: CauseQuestion): Lookups {
  const { kube } = reader;
  return {
    may: (request) => reader.attempt("controllers' rights", () => mayServiceAccount(kube, controller.account, request)),
    isServed: async (kind) => (await reader.attempt(`the kind ${kind.kind}`, () => kube.resolve(kind))) !== undefined,
    measure: (name) => largestList(kube, clock, cachedKinds(controller, claims, served, name)),
  };
}

async function sizeLines(
  reader: ClusterReader,
  { size }: Cause,
  { subject, served, timeLists }: CauseQuestion,
): Promise<string[]> {
  if (!size) return [];
  const [slow] = timeLists ? cachedKinds(subject.controller, subject.claims, served, size.kind) : [];
  const timing = slow && (await reader.attempt('a full list', () => timeFullList(reader.kube, slow)));
  return [describeSize(size), timing ?? 'The list was estimated from one page; --time-lists times a full one'];
}

export function isCrashing({ spec }: Subject, target: Target): boolean {
  return findSuspect(target, startupGraceMs(spec), clock.now()).crash !== undefined;
}

/** Unlike the operator, it also looks at a controller that shows no symptom. */
export async function findCause(reader: ClusterReader, question: CauseQuestion): Promise<CauseAnswer> {
  const { subject, target } = question;
  const { spec, controller } = subject;
  const kinds = question.kinds.filter(({ tracker }) => tracker.settings.limitMs > 0);
  const suspect = findSuspect(target, startupGraceMs(spec), clock.now());
  const { pod, crash, neverReady } = suspect;
  const workedAt = latest(
    question.trouble?.workedAt ?? NO_DATE,
    ...kinds.map(({ tracker }) => tracker.answers.listedAt),
  );
  const trouble: Trouble = {
    kind: 'Symptom',
    since: clock.wall(),
    ...question.trouble,
    ...(workedAt > NO_DATE && { workedAt }),
  };
  const wanted = logWanted(suspect, trouble);
  const read = pod && wanted && (() => readHistory(reader.kube, pod, target.container.name, wanted));
  const log = (read && (await reader.attempt(`logs in ${target.key.namespace}`, read))) ?? '';
  const facts = {
    suspect,
    trouble,
    log,
    account: controller.account,
    profile: target.profile,
    kinds: kinds.map(handledKind),
    denied: [],
    hasListKnob: knobFor('listTimeout', spec, target) !== undefined,
    now: clock.wall(),
  };
  const found = await seekCause(facts, lookups(reader, question));
  const isHurt = crash !== undefined || neverReady || question.trouble !== undefined;
  if (!found || (!isHurt && found.reason === 'Errors')) return { log };

  const restarts = crash && containerStatus(crash.pod, target.container.name)?.restartCount;
  const crashes = crash ? [`Pod ${crash.pod.metadata.name} has been restarted ${counted(restarts ?? 0, 'time')}`] : [];
  const result: CheckResult = {
    severity: isHurt ? 'critical' : MILD.includes(found.reason) ? 'note' : 'warning',
    class: found.class,
    summary: found.problem,
    evidence: [...crashes, ...(await sizeLines(reader, found, question))],
    fix: found.fix,
  };
  return { log, cause: { found, result } };
}
