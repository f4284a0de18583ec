// Lists a controller's kinds, and then watches them for a while.
import { sameKind } from '../../../api/objects.ts';
import { resourceName } from '../../../model/grants.ts';
import { isSomewhere } from '../../../model/rbac.ts';
import type { Monotonic } from '../../../model/time.ts';
import { isListing } from '../../../platform/kube/watch/faults.ts';
import type { Watches } from '../../../platform/kube/watches.ts';
import { systemClock as clock } from '../../../platform/runtime/clock.ts';
import { sleep } from '../../../platform/runtime/sleep.ts';
import type { ClusterReader } from '../../survey/reader.ts';
import type { Survey } from '../../survey/survey.ts';
import { counted } from '../../text.ts';
import { subjectOf, type Subject } from '../subjects.ts';
import { KindSample } from './kind.ts';
import { withProgress } from './progress-bar.ts';

const LONGEST_LISTING_MS = 120_000;
const POLL_MS = 100;

export interface SampleOptions {
  sample: number;
  patience?: number;
}

export interface Sample {
  /** Only kinds whose watch held. */
  kinds: KindSample[];
  durationMs: number;
  endedAt: Monotonic;
}

/** Call it for all controllers without awaiting in between, so that they share one list of each kind. */
export function openKinds(watches: Watches, subject: Subject, { deploymentOwners }: Survey): KindSample[] {
  return subject.claims
    .filter(({ empty, visible }) => !empty && isSomewhere(visible))
    .map((claim) => {
      const ownsDeployments = deploymentOwners.some((owner) => sameKind(owner, claim.resource));
      return new KindSample(claim, subject, { watches, clock, ownsDeployments });
    });
}

export async function untilListed(
  kinds: KindSample[],
  alsoListing = (): Promise<boolean> => Promise.resolve(false),
): Promise<void> {
  const caches = kinds.flatMap((kind) => kind.caches);
  const deadline = clock.now() + LONGEST_LISTING_MS;
  while ((caches.some((cache) => isListing(cache.state())) || (await alsoListing())) && clock.now() < deadline) {
    await sleep(POLL_MS);
  }
}

export function endSample(reader: ClusterReader, kinds: KindSample[], durationMs: number): Sample {
  // A view that broke during the sample would make its objects look unanswered.
  const held = ({ caches, claim }: KindSample): boolean =>
    caches.every((cache) => {
      const state = cache.state();
      if (state.live && state.since <= clock.now() - durationMs / 2) return true;
      const why = state.live ? 'the watch broke during the sample' : state.message;
      reader.gaps.add(`changes to ${resourceName(claim.resource)}: ${why}`);
      return false;
    });
  return { kinds: kinds.filter(held), durationMs, endedAt: clock.now() };
}

export function watchingLabel(kinds: number, controllers: number): string {
  return `Watching ${counted(kinds, 'kind')} of ${counted(controllers, 'controller')}`;
}

/** One sample of everything that the survey found. */
export async function takeSample(
  reader: ClusterReader,
  watches: Watches,
  survey: Survey,
  options: SampleOptions,
): Promise<Sample> {
  const kinds = [...Map.groupBy(survey.claims, ({ controller }) => controller)].flatMap(([controller, claims]) =>
    openKinds(watches, subjectOf(controller, claims, options), survey),
  );
  await untilListed(kinds);
  const label = watchingLabel(kinds.length, survey.controllers.length);
  if (kinds.length > 0) await withProgress(label, options.sample, sleep(options.sample));
  return endSample(reader, kinds, options.sample);
}
