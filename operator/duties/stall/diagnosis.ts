// Looks for a cause that no restart cures. It makes requests only while something is wrong.
import { sameKind, type Pod } from '../../api/objects.ts';
import { startupGraceMs } from '../../api/policy.ts';
import { containerStatus } from '../../model/crashes.ts';
import { CUT_OFF_LIST_SECTION, type CutOffList } from '../../model/cut-off-list.ts';
import type { ListSize } from '../../model/list-size.ts';
import { readable } from '../../model/reach.ts';
import { earliest, NO_DATE, plus, type Monotonic, type WallTime } from '../../model/time.ts';
import { hasCode } from '../../platform/kube/errors.ts';
import type { Platform } from '../../platform/platform.ts';
import { knobFor } from '../../podspec/knobs.ts';
import type { PolicyContext } from '../../target/context.ts';
import type { Ledger } from '../../target/ledger.ts';
import { largestList } from '../../target/list-size.ts';
import { readHistory } from '../../target/logs.ts';
import { crashMayBeOurs } from '../../target/tuning-suspects.ts';
import type { Cause, Trouble } from './rules/causes.ts';
import type { HandledKind } from './rules/causes/needed-rights.ts';
import { seekCause, type Lookups } from './rules/causes/seek.ts';
import { findSuspect, logWanted, newestFirst, type Suspect } from './rules/causes/suspect.ts';

/** The time between two looks grows with the trouble's age, since an object can stay overdue or failing for weeks. */
const RELOOK_MS = { shortest: 5000, urgent: 30_000, longest: 5 * 60_000 };
/** Logs that stay unreadable for this long are done without. */
const LOG_PATIENCE_MS = 60_000;

export interface Diagnosis {
  cause?: Cause;
  /** The logs could not be read, so a cause has not been ruled out. */
  unsure: boolean;
  /** When to ask again although nothing has changed. */
  deadline: Monotonic;
}

interface Look extends Diagnosis {
  /** Changes with anything that calls for a new look at once. */
  subject: string;
  since: WallTime | undefined;
  at: Monotonic;
  /** When this subject was first looked at. */
  firstAt: Monotonic;
}

/** A trouble that has begun anew may have a new cause. */
function nextLook({ deadline, since = NO_DATE, at }: Look, trouble: Trouble | undefined): Monotonic {
  const isNew = trouble !== undefined && Math.abs(trouble.since - since) > RELOOK_MS.shortest;
  return isNew ? plus(at, RELOOK_MS.shortest) : deadline;
}

function handledKinds({ kinds, policy }: PolicyContext): HandledKind[] {
  return kinds
    .filter(({ rule }) => rule.timeouts)
    .map(({ resource, namespaces, facts }) => ({
      resource,
      namespaces: namespaces ?? 'all',
      progress: facts.progress,
      shown: policy.status?.kinds?.find((kind) => sameKind(kind, resource))?.shown ?? [],
    }));
}

export class Diagnostician {
  readonly #platform: Platform;
  #last: Look | undefined;
  #unreadableSince: Monotonic | undefined;
  /** Measured once for each episode, since the figures go into the status. */
  readonly #sizes = new Map<string | undefined, ListSize | undefined>();

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  async diagnose(context: PolicyContext, trouble: Trouble | undefined, ledger: Ledger): Promise<Diagnosis> {
    const { target, denied } = context;
    const now = this.#platform.clock.now();
    const pods = target.pods.filter(({ pod }) => !crashMayBeOurs(ledger, target.key, pod));
    const suspect = findSuspect({ ...target, pods }, startupGraceMs(context.policy.spec), now);
    const { pod, crash, neverReady, readyBy } = suspect;
    if (!trouble && !crash && !neverReady && !denied.some(({ rule }) => rule.timeouts)) {
      this.#last = this.#unreadableSince = undefined;
      this.#sizes.clear();
      return { unsure: false, deadline: readyBy };
    }

    const status = pod && containerStatus(pod, target.container.name);
    const run = [pod?.metadata.uid, status?.restartCount, status?.state?.running !== undefined];
    const subject = JSON.stringify([
      run,
      !crash,
      neverReady,
      trouble?.kind,
      denied,
      context.policy.metadata.generation,
    ]);
    const last = this.#last?.subject === subject ? this.#last : undefined;
    if (last && now < nextLook(last, trouble)) {
      return { cause: last.cause, unsure: last.unsure, deadline: earliest(nextLook(last, trouble), readyBy) };
    }
    const { cause, unsure } = await this.#look(context, suspect, trouble);
    if (pod && cause) await this.#handOver(context, ledger, pod, cause);
    const firstAt = last?.firstAt ?? now;
    const longest = cause || trouble?.kind === 'Witnessed' ? RELOOK_MS.urgent : RELOOK_MS.longest;
    const deadline = plus(now, Math.max(RELOOK_MS.shortest, unsure ? 0 : Math.min(longest, (now - firstAt) / 4)));
    this.#last = { subject, since: trouble?.since, at: now, firstAt, cause, unsure, deadline };
    return { cause, unsure, deadline: earliest(deadline, readyBy) };
  }

  async #look(
    context: PolicyContext,
    suspect: Suspect,
    trouble: Trouble | undefined,
  ): Promise<Omit<Diagnosis, 'deadline'>> {
    const { policy, target, access } = context;
    const { clock } = this.#platform;
    const log = await this.#readLog(target.container.name, suspect, trouble);
    this.#unreadableSince = log === undefined ? (this.#unreadableSince ?? clock.now()) : undefined;
    const unsure = clock.now() < (this.#unreadableSince ?? -Infinity) + LOG_PATIENCE_MS;
    // The kubelet drops a run's log as the next one starts. That is no reason to name another cause.
    const known = this.#last?.cause;
    if (unsure && known) return { cause: known, unsure };

    const facts = {
      suspect,
      trouble,
      account: access.account,
      profile: target.profile,
      kinds: handledKinds(context),
      denied: context.denied.filter(({ rule }) => rule.timeouts).map(({ request }) => request),
      log: log ?? '',
      hasListKnob: knobFor('listTimeout', policy.spec, target) !== undefined,
      now: clock.wall(),
    };
    return { cause: await seekCause(facts, this.#lookups(context)), unsure };
  }

  async #readLog(container: string, suspect: Suspect, trouble: Trouble | undefined): Promise<string | undefined> {
    const { pod } = suspect;
    const wanted = logWanted(suspect, trouble);
    if (!pod || !wanted) return '';
    try {
      return await readHistory(this.#platform.kube, pod, container, wanted);
    } catch (err) {
      this.#platform.log.debug({ err, pod: pod.metadata.name }, 'could not read logs');
      return undefined;
    }
  }

  #lookups({ access, kinds }: PolicyContext): Lookups {
    const { kube, clock, config } = this.#platform;
    return {
      may: (request) =>
        access.may(request).catch((error: unknown) => {
          if (hasCode(error, 403, 404)) return undefined;
          throw error;
        }),
      isServed: async (kind) => (kube.forget(kind), (await kube.resolve(kind)) !== undefined),
      // Only the policy's kinds, which both the target and we may list.
      measure: async (name) => {
        const everywhere = readable(config);
        const candidates = kinds
          .filter(({ resource }) => name === undefined || name === resource.kind || name === resource.plural)
          .map(({ resource, namespaces }) => ({ resource, namespaces: namespaces ?? everywhere }));
        if (!this.#sizes.has(name)) this.#sizes.set(name, await largestList(kube, clock, candidates));
        return this.#sizes.get(name);
      },
    };
  }

  /** Tuning can make client-go stream a list. A record for a newer pod tells it that this did not help. */
  async #handOver({ target }: PolicyContext, ledger: Ledger, pod: Pod, cause: Cause): Promise<void> {
    if (cause.reason !== 'CutOffList' || !cause.clientGo) return;
    const { kind = 'one kind', clientGo } = cause;
    const record: CutOffList = { version: 1, kind, podUid: pod.metadata.uid ?? '', clientGo: clientGo.version };
    await ledger.update<CutOffList>(target.key, CUT_OFF_LIST_SECTION, (known) => {
      const recorded = target.pods.find((each) => each.pod.metadata.uid === known?.podUid)?.pod;
      return recorded && newestFirst(recorded, pod) <= 0 ? known : record;
    });
  }
}
