// Keeps one policy's settings in its target's pods. Each reconcile takes at most one step, and all that the next one needs
// is in the cluster by then.
import type { Workload } from '../../api/objects.ts';
import { conditionOf } from '../../api/status-schema.ts';
import { earliest, NEVER, plus } from '../../model/time.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import type { WebhookRoutes } from '../../platform/webhook/router.ts';
import { readRecord, RECORD_ANNOTATION, UnreadableRecord } from '../../podspec/record.ts';
import { describeRequests, inPod } from '../../podspec/requests.ts';
import { tune } from '../../podspec/tune.ts';
import type { PolicyContext } from '../../target/context.ts';
import { noteBudgetPeriod } from '../../target/ledger-expiry.ts';
import { takeBackAll } from '../../target/set-aside.ts';
import type { Duty, DutyReport, Services } from '../duty.ts';
import { budgetsOver, budgetWarning, watchBudgets, type Budget } from './budgets.ts';
import { createFailureFinder } from './failures.ts';
import { PodStep } from './pod-step.ts';
import { loadState, save, storedState, subjects, type Reconcile } from './reconcile.ts';
import { Removal } from './release.ts';
import { createRouteStep } from './route-step.ts';
import { withoutAdopted } from './rules/adoption.ts';
import { planTuning, type Plan } from './rules/plan.ts';
import { viewPods, type PodView } from './rules/pods.ts';
import { reportOf } from './rules/report.ts';
import { noteReverts } from './rules/reverts.ts';
import { failuresOf, revisionOf, type Failure } from './rules/state.ts';
import { hasStarted, healthOf, retiredBy, suspectsAmong, trialFor } from './rules/trial.ts';
import { createStreamingStep, cutOffList } from './streaming.ts';
import { createWorkloadStep } from './workload-step.ts';
import { finishingSteps, finishWrite, readWorkload } from './workload-writer.ts';

const STARTING: DutyReport = {
  condition: { status: 'Unknown', reason: 'Starting', message: 'Reading the PodDisruptionBudgets.' },
  deadline: NEVER,
};
/** How often the pods whose crashes may be our doing are looked at again. */
const REVIEW_SUSPECTS_MS = 30_000;

export function createTuningDuty(
  { watches }: Platform,
  leader: () => Services,
  routes: () => WebhookRoutes,
  wake: Wake,
): Duty {
  const findFailures = createFailureFinder();
  const routeStep = createRouteStep(routes);
  const workloadStep = createWorkloadStep(() => (isOutdated = true));
  const podStep = new PodStep();
  const streamingStep = createStreamingStep();
  let removal: Removal | undefined;
  let budgetCache: Cache<Budget> | undefined;
  let live: Workload | undefined;
  let isOutdated = false;
  let kinds: PolicyContext['kinds'] = [];
  let lastWarning: string | undefined;

  function budgetsOf({ policy }: PolicyContext): Cache<Budget> {
    return (budgetCache ??= watchBudgets(watches, policy.metadata.namespace, wake));
  }

  /** The watch drops managedFields and may be behind our own patch, so a target that we tune is read once a change. */
  async function currentWorkload(services: Services, context: PolicyContext): Promise<Workload> {
    const { policy, target } = context;
    const { metadata, spec } = target.workload;
    const concernsUs =
      live ??
      metadata.annotations?.[RECORD_ANNOTATION] ??
      storedState(services.ledger, target.key) ??
      cutOffList(services, context) ??
      inPod(tune(spec.template, policy.spec, target).settings)[0];
    if (!concernsUs) return target.workload;
    if (isOutdated || live?.metadata.resourceVersion !== metadata.resourceVersion) {
      live = await readWorkload(services.kube, target.key);
      isOutdated = false;
    }
    if (live && finishingSteps(live)) {
      await finishWrite(services.kube, target.key);
      live = await readWorkload(services.kube, target.key);
    }
    if (!live) throw new Error(`${target.key.kind} ${target.key.name} has just been deleted`);
    return { ...live, apiVersion: 'apps/v1', kind: target.key.kind };
  }

  function warnOfBudgets(reconcile: Reconcile, budgets: Budget[]): string | undefined {
    const warning = budgetWarning(budgets);
    const told = conditionOf(reconcile.policy.status, 'Tuned')?.message;
    if (warning && warning !== lastWarning && !told?.includes(warning)) {
      reconcile.services.events.record(subjects(reconcile), 'Warning', 'EvictionImpossible', warning);
    }
    lastWarning = warning;
    return warning;
  }

  async function run(reconcile: Reconcile, budgets: Budget[]): Promise<DutyReport> {
    const { services, state, policy, image } = reconcile;
    const uncured = await streamingStep(reconcile);
    let { plan, pods } = assess(reconcile);
    const { failures, deadline } = await findFailures(reconcile, plan, pods);
    if (failures.length > 0) {
      noteFailures(reconcile, failures);
      ({ plan, pods } = assess(reconcile));
    }
    const failed = failuresOf(state, policy, image);
    const suspects = suspectsAmong(pods, state.trial, failed, services.clock.wall());
    state.suspects = suspects.length > 0 ? suspects : undefined;
    await save(reconcile);
    if (failures.length > 0) announce(reconcile, failures);

    const podsLag = pods.some(({ lags }) => lags);
    const pending =
      (await podStep.endTrial(reconcile, plan, pods)) ??
      (await routeStep(reconcile, plan, podsLag)) ??
      (await workloadStep(reconcile, plan)) ??
      (plan.stopped ? undefined : await podStep.run(reconcile, plan, pods));
    const shown = uncured ? { ...plan, settings: [...plan.settings, uncured] } : plan;
    const review = state.suspects ? plus(services.clock.now(), REVIEW_SUSPECTS_MS) : NEVER;
    return {
      ...reportOf(shown, pending, failed.length > 0, warnOfBudgets(reconcile, budgets)),
      deadline: earliest(deadline, review, pending?.deadline ?? NEVER),
    };
  }

  return {
    observe: budgetsOf,
    async reconcile(context) {
      const services = leader();
      kinds = context.kinds;
      const budgets = budgetsOf(context);
      const view = budgets.state();
      // After our own restart, the status stays as it is until the budgets are known again.
      if (!view.live && view.fault === 'Starting' && context.policy.status?.tuning) return STARTING;
      try {
        const workload = await currentWorkload(services, context);
        return await run(begin(services, context, workload), budgetsOver(budgets, workload));
      } catch (error) {
        if (!(error instanceof UnreadableRecord)) throw error;
        return { condition: { status: 'False', reason: 'UnreadableRecord', message: error.message }, deadline: NEVER };
      }
    },
    async release(policy, target, why) {
      const services = leader();
      if (why === 'Suspended') {
        if (storedState(services.ledger, target)?.trial) await takeBackAll(services.kube, target);
        return undefined;
      }
      live = undefined;
      await routes().admitPods(policy, undefined);
      await noteBudgetPeriod(services.ledger, policy);
      return await (removal ??= new Removal(services, policy, kinds)).step(policy);
    },
    close: () => budgetCache?.close(),
  };
}

function begin(services: Services, context: PolicyContext, workload: Workload): Reconcile {
  const { policy, target } = context;
  const stored = readRecord(workload.metadata);
  const record = stored && withoutAdopted(stored, workload);
  const state = loadState(services.ledger, target.key, policy, workload);
  Object.assign(
    state,
    noteReverts(state, workload, record, { revision: revisionOf(policy), now: services.clock.wall() }),
  );
  const hasWebhook = services.config.webhookPort > 0 && !services.config.namespaceScoped;
  const image = target.container.image ?? '';
  return { services, context, policy, controller: target, image, workload, record, state, hasWebhook };
}

/** Makes the plan, and brings the trial up to date with it. */
function assess(reconcile: Reconcile): { plan: Plan; pods: PodView[] } {
  const { state, context, services } = reconcile;
  const plan = planTuning(reconcile);
  const pods = viewPods(reconcile, plan, context.target.pods, retiredBy(plan.ours, state.trial));
  // While nothing may be changed, a pod gets a new setting only from a route that the global pause has left in place.
  const isAdmitting = plan.method === 'Admission' && reconcile.policy.spec.mode !== 'Observe';
  const mayBegin = isAdmitting || (!context.readOnly && !plan.stopped);
  const shrinks = state.trial && plan.ours.length < state.trial.requests.length;
  const health = healthOf(pods, services.clock.wall());
  if (mayBegin || shrinks)
    state.trial = trialFor({ ours: plan.ours, image: reconcile.image }, state.trial, health, pods);
  if (state.trial && hasStarted(pods)) state.trial.startedAt ??= services.clock.wall();
  if (state.trial && hasStarted(pods) && !pods.some(({ lags }) => lags)) delete state.trial.replacing;
  return { plan, pods };
}

function noteFailures({ state, policy, image }: Reconcile, failures: Failure[]): void {
  state.failed = { revision: revisionOf(policy), image, settings: [...failuresOf(state, policy, image), ...failures] };
  // A pod without a probe is Ready for a moment before it dies, which proves nothing about the other settings.
  delete state.trial?.startedAt;
}

function announce(reconcile: Reconcile, failures: Failure[]): void {
  const message = `Rolling back ${describeRequests(failures)}: ${failures[0]?.why}`;
  reconcile.services.metrics.actionTaken(reconcile.policy, 'Rollback');
  reconcile.services.events.record(subjects(reconcile), 'Warning', 'RolledBack', message);
}
