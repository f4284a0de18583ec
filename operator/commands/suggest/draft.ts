// Turns what was measured into a policy, with a comment on where each value comes from. It never names
// progress.signal: that is a promise which justifies restarts, and only somebody who knows the controller can give it.
import type { ChurnBudget } from '../../api/churn-schema.ts';
import { formatDuration, millis } from '../../api/duration.ts';
import type { Keys } from '../../api/field-path.ts';
import type { KindRule } from '../../api/kind-schema.ts';
import { API_VERSION } from '../../api/names.ts';
import type { PolicySpec } from '../../api/policy-schema.ts';
import { roundRate } from '../../duties/churn/rules/describe.ts';
import type { Heartbeat } from '../../duties/churn/rules/heartbeat.ts';
import { adviceFor, kindFacts } from '../../model/kind-facts.ts';
import { canProbe } from '../../model/nudging.ts';
import { isSomewhere, reachOf } from '../../model/rbac.ts';
import { ALL_NAMESPACES } from '../../model/reach.ts';
import { isUnconfined } from '../../profiles/scope.ts';
import type { Claim } from '../../target/discovery/claims.ts';
import { workloadName, type Controller } from '../../target/discovery/controllers.ts';
import { guessedExpression, scopeOf } from '../../target/discovery/kind-rule.ts';
import { metricsPort } from '../doctor/checks/queues.ts';
import type { Measured } from '../doctor/sample/measured.ts';
import { age, counted } from '../text.ts';
import type { PauseMark } from './pause-marks.ts';

const MINUTE_MS = 60_000;
const SHORTEST_RECONCILE_MS = 5 * MINUTE_MS;
const LONGEST_RECONCILE_MS = 24 * 60 * MINUTE_MS;
/** How far above the slowest answer, and above the highest write rate, the limits lie. */
const WAIT_HEADROOM = 10;
const WRITE_HEADROOM = 4;
const LEAST_BUDGET = { writes: 30, per: '1m', burst: 50 };

export interface SeenKind {
  claim: Claim;
  measured: Measured | undefined;
  heartbeat: Heartbeat | undefined;
  pauseMarks: PauseMark[];
}

export interface Draft {
  policy: { apiVersion: string; kind: string; metadata: { name: string; namespace: string }; spec: PolicySpec };
  comments: { path: Keys; text: string }[];
  /** What its reader should know before they rely on it. */
  notes: string[];
}

type Comment = (path: Keys, text: string) => void;

function reconcileTimeout({ claim, measured }: SeenKind, comment: Comment): string {
  const { answers = 0, slowestMs = 0 } = measured ?? {};
  const fromSample = Math.min(LONGEST_RECONCILE_MS, Math.ceil((slowestMs * WAIT_HEADROOM) / MINUTE_MS) * MINUTE_MS);
  const advised = millis(adviceFor(claim.controller.profile, claim.resource).reconcile);
  const seen =
    answers > 0
      ? `The slowest of ${counted(answers, 'answer')} took ${age(slowestMs)}`
      : 'No change was answered during the sample';
  const floor = advised ? `; this controller may need ${formatDuration(advised)}` : '';
  comment(['timeouts', 'reconcile'], `${seen}${floor}. Keep this above its slowest reconcile.`);
  return formatDuration(Math.max(fromSample, advised ?? SHORTEST_RECONCILE_MS));
}

function churnBudget({ measured }: SeenKind, sampleMs: number, comment: Comment): ChurnBudget {
  const { peakWrites = 0, loopRate } = measured ?? {};
  if (loopRate !== undefined) {
    comment(
      ['churnBudget'],
      `An object is in a hot loop now, at ${roundRate(loopRate)} writes a second, and will be over this budget.`,
    );
    return LEAST_BUDGET;
  }
  // One write says nothing about a rate.
  const perMinute = (Math.max(0, peakWrites - 1) * MINUTE_MS) / sampleMs;
  const writes = Math.max(LEAST_BUDGET.writes, Math.ceil((perMinute * WRITE_HEADROOM) / 10) * 10);
  comment(
    ['churnBudget'],
    `For each object. The busiest had ${counted(peakWrites, 'write')} in ${formatDuration(sampleMs)}.`,
  );
  return { ...LEAST_BUDGET, writes, burst: Math.max(LEAST_BUDGET.burst, writes) };
}

function scope(claim: Claim, comment: Comment): Pick<KindRule, 'namespaces' | 'namespaceSelector'> {
  const { grants, scope: stated } = claim.controller;
  const found = scopeOf(claim);
  comment(['namespaceSelector'], 'Another instance handles these namespaces.');

  const isEverywhere =
    claim.resource.namespaced &&
    stated.namespaces === undefined &&
    isUnconfined(claim.controller) &&
    reachOf(grants, claim.resource, ['list']) === 'all';
  if (!isEverywhere || found.namespaces || found.namespaceSelector) {
    comment(['namespaces'], 'Its ServiceAccount may handle them only here.');
    return found;
  }
  comment(['namespaces'], 'Its ServiceAccount may list them everywhere. If a flag confines it, name its namespaces.');
  return { namespaces: [ALL_NAMESPACES] };
}

function progress({ claim, heartbeat: seen }: SeenKind, comment: Comment): KindRule['progress'] {
  const expression = guessedExpression(claim);
  const tick = kindFacts(claim.controller.profile, claim.resource).progress?.heartbeat ? undefined : seen;
  comment(
    ['progress', 'expression'],
    'It keeps no observedGeneration, but its objects repeat this field of spec in status. Check that it should.',
  );
  if (!tick) return expression ? { expression } : undefined;
  comment(
    ['progress', 'heartbeat'],
    `This field ticked at least every ${age(Math.max(1000, tick.everyMs))} on each object that has it. Remove this if it stops on healthy objects.`,
  );
  return { expression, heartbeat: { path: tick.path, maxAge: formatDuration(tick.maxAgeMs) } };
}

function kindRule(seen: SeenKind, sampleMs: number, comment: Comment): KindRule {
  const { claim, measured } = seen;
  const { apiVersion, kind } = claim.resource;
  const advice = adviceFor(claim.controller.profile, claim.resource);
  const signals = measured?.signals.length ? ` Progress shows in: ${measured.signals.join(', ')}.` : '';
  comment([], `Inferred from its ${claim.ground}. ${counted(measured?.objects ?? 0, 'object')}.${signals}`);
  comment(['timeouts', 'watch'], 'Keep this below the idle timeout of any load balancer before the API server.');
  comment(['resyncPeriod'], 'Shortens the wait after a missed event.');
  comment(['owns'], 'These objects own Deployments. Remove this if their Ready condition depends on more than that.');
  return {
    apiVersion,
    kind,
    ...scope(claim, comment),
    timeouts: { watch: advice.watch, reconcile: reconcileTimeout(seen, comment) },
    resyncPeriod: advice.resyncPeriod,
    churnBudget: churnBudget(seen, sampleMs, comment),
    progress: progress(seen, comment),
    owns: measured?.owns.length ? measured.owns : undefined,
  };
}

function unjudged(controller: Controller, kinds: SeenKind[], hasMetrics: boolean): string[] {
  const { profile } = controller;
  const listed = (test: (seen: SeenKind) => unknown, why: string): string[] => {
    const names = kinds.filter(test).map(({ claim }) => claim.resource.kind);
    return names.length > 0 ? [`Cannot judge ${names.join(', ')} yet: ${why}`] : [];
  };
  const canBeTuned = profile.knobs?.watchTimeout !== undefined;
  return [
    ...listed(({ claim }) => !isSomewhere(claim.visible), 'you may not read it, so nothing was measured.'),
    ...listed(({ claim }) => isSomewhere(claim.visible) && claim.empty, 'it has no objects.'),
    ...listed(
      ({ claim, measured, heartbeat }) => measured?.signals.length === 0 && !guessedExpression(claim) && !heartbeat,
      'no object shows a progress signal. Add progress.expression or progress.heartbeat.',
    ),
    ...(canBeTuned || kinds.some(({ claim }) => canProbe(kindFacts(profile, claim.resource), hasMetrics))
      ? []
      : ['A dead watch shows only once something changes. Probes need `nudge`, and an echo or metrics.']),
    ...(hasMetrics
      ? []
      : ['A hung worker is reported but not restarted, since no metrics are known. Set target.metrics.']),
  ];
}

function pauseNotes({ claim, pauseMarks }: SeenKind): string[] {
  return pauseMarks.map(
    ({ place, key, objects }) =>
      `The ${place} ${key}, on ${counted(objects, `${claim.resource.kind} object`)}, looks like a pause marker. If it is one, add to that kind: pause: {${place}: ${key}}`,
  );
}

export function draftPolicy(controller: Controller, kinds: SeenKind[], sampleMs: number): Draft {
  const { key, container, profile } = controller;
  const neverRestart = profile.advice?.neverRestart;
  const port = profile.metrics ? undefined : metricsPort(controller);
  const comments: Draft['comments'] = [
    {
      path: ['spec', 'mode'],
      text: 'Gives verdicts and changes nothing. Once `watchpolicy status` looks right, set Enforce.',
    },
    { path: ['spec', 'restart'], text: neverRestart ?? 'The defaults. 0 never restarts.' },
  ];
  const spec: PolicySpec = {
    target: { kind: key.kind, name: key.name, container: container.name, metrics: port ? { port } : undefined },
    profile: profile.name,
    mode: 'Observe',
    kinds: kinds.map((seen, index) =>
      kindRule(seen, sampleMs, (path, text) => comments.push({ path: ['spec', 'kinds', index, ...path], text })),
    ),
    restart: neverRestart ? { maxRestarts: 0 } : { maxRestarts: 3, per: '1h', cooldown: '10m' },
  };
  const rivals = new Set(kinds.flatMap(({ claim }) => claim.rivals.map(workloadName)));
  const notes = [
    ...(rivals.size > 0 ? [`${[...rivals].join(', ')} may be the controller instead. Check the target.`] : []),
    ...kinds.flatMap(pauseNotes),
    ...unjudged(controller, kinds, Boolean(port ?? profile.metrics)),
  ];
  const metadata = { name: key.name, namespace: key.namespace };
  return { policy: { apiVersion: API_VERSION, kind: 'WatchPolicy', metadata, spec }, comments, notes };
}
