// How fast real controllers recover, beside the workarounds that their users have published.
import { setTimeout as sleep } from 'node:timers/promises';
import { deployKopf, widgetGrant, widgetKind, type Kopf } from '../controllers/kopf/index.ts';
import { deployLooper } from '../controllers/looper/index.ts';
import { lostWakeupOnGo } from '../support/controllers-frameworks.ts';
import { rbacFor } from '../support/controllers-target.ts';
import {
  apply,
  createNamespace,
  eventually,
  installOperator,
  policy,
  remove,
  rolledOut,
  waitForCondition,
} from '../support/index.ts';
import { count, seconds, type Bench } from './report.ts';

const WAKEUP_RUNS = 3;

export async function lostWakeup({ report, meanwhile }: Bench): Promise<void> {
  const [plain, guarded] = await Promise.all([createNamespace('bench'), createNamespace('bench')]);
  const [workaround, ours, operator] = await Promise.all([
    lostWakeupOnGo(plain, ['--sync-period=1m']),
    lostWakeupOnGo(guarded),
    installOperator({ namespaces: [guarded], values: { rbac: rbacFor([guarded]) } }),
  ]);
  await waitForCondition(await apply(ours.policy), 'Ready');
  const baselineStart = await workaround.restart();
  const times: number[] = [];
  for (let run = 0; run < WAKEUP_RUNS; run++) {
    // Conditions carry whole seconds, by which `restart` tells one loss from the next.
    await sleep(1000);
    times.push(await ours.recovered(await ours.restart()));
  }
  await operator.uninstall();
  const worst = Math.max(...times);
  const compare = (baseline: number): void =>
    report({
      measure: `Lost wake-up: Lease taken to Ready, worst of ${WAKEUP_RUNS}`,
      ours: `${seconds(worst)} (${count(baseline / worst)}× faster)`,
      baseline: `\`--sync-period=1m\`: ${seconds(baseline)}`,
      target: { text: '20× faster', met: baseline / worst >= 20 },
    });
  meanwhile(workaround.recovered(baselineStart, 300_000).then(compare));
}

const IDLE_SECONDS = 8;
/** Longer than the proxy's patience, so that connections do die. */
const WATCH_SECONDS = 20;
const CHANGES = 12;
const CHANGE_EVERY_MS = 13_000;
/** Past the point at which the published timeout would have ended the dead connection, if it could. */
const OBSERVE_MS = 240_000;
const SERVER_TIMEOUT = `import kopf

@kopf.on.startup()
def configure(settings, **_):
    settings.watching.server_timeout = 210
`;

/** The seconds until each change was handled; Infinity if it never was. */
async function kopfDelays(kopf: Kopf): Promise<number[]> {
  const end = performance.now() + OBSERVE_MS;
  const delayOf = async (index: number): Promise<number> => {
    await sleep((index + 1) * CHANGE_EVERY_MS);
    const widget = await kopf.setWidget(`widget-${index}`, 1);
    const start = performance.now();
    while (!(await kopf.isHandled(widget))) {
      if (performance.now() > end) return Infinity;
      await sleep(performance.now() - start < 60_000 ? 500 : 5000);
    }
    return (performance.now() - start) / 1000;
  };
  return Promise.all(Array.from({ length: CHANGES }, (_, index) => delayOf(index)));
}

function describeDelays(delays: number[]): string {
  const missed = delays.filter((delay) => delay === Infinity).length;
  return `${missed} of ${delays.length} missed${missed > 0 ? '' : `, worst ${seconds(Math.max(...delays))}`}`;
}

export async function deafKopf({ report, meanwhile }: Bench): Promise<void> {
  const [namespace, second, third] = await Promise.all([
    createNamespace('bench'),
    createNamespace('bench'),
    createNamespace('bench'),
  ]);
  const [guarded, plain, workaround] = await Promise.all([
    deployKopf({ namespace, idleSeconds: IDLE_SECONDS }),
    deployKopf({ namespace: second, idleSeconds: IDLE_SECONDS }),
    deployKopf({ namespace: third, idleSeconds: IDLE_SECONDS, extraHandlers: SERVER_TIMEOUT }),
    installOperator({ namespaces: [namespace], values: { rbac: { kinds: [widgetGrant] } } }),
  ]);
  const kinds = [{ ...widgetKind, timeouts: { watch: `${WATCH_SECONDS}s` } }];
  const applied = await apply(policy(namespace, 'kopf', { target: { name: guarded.name }, profile: 'kopf', kinds }));
  await waitForCondition(applied, 'Tuned', { timeoutMs: 120_000 });
  await rolledOut(guarded.deployment);
  const compare = ([ours, none, published]: [number[], number[], number[]]): void =>
    report({
      measure: `Deaf kopf: changes, with \`timeouts.watch: ${WATCH_SECONDS}s\``,
      ours: describeDelays(ours),
      baseline: `no policy: ${describeDelays(none)}; \`server_timeout=210\`: ${describeDelays(published)}`,
      target: { text: `none missed, ${WATCH_SECONDS + 10} s`, met: Math.max(...ours) <= WATCH_SECONDS + 10 },
    });
  meanwhile(Promise.all([kopfDelays(guarded), kopfDelays(plain), kopfDelays(workaround)]).then(compare));
}

const LOOP_SECONDS = 15;

export async function hotLoop({ report }: Bench): Promise<void> {
  const namespace = await createNamespace('bench');
  const [looper, operator] = await Promise.all([
    deployLooper({ namespace }),
    installOperator({ namespaces: [namespace], values: { rbac: rbacFor([namespace]) } }),
  ]);
  const broker = await looper.broker('hot');
  try {
    const free = await looper.writeRate('hot', LOOP_SECONDS);
    const start = performance.now();
    await apply(looper.budgetPolicy());
    await eventually(async () => (await looper.writeRate('hot', 1)) === 0, { intervalMs: 0 });
    const untilDamped = (performance.now() - start) / 1000 - 1;
    const damped = await looper.writeRate('hot', LOOP_SECONDS);
    report({
      measure: `Unthrottled hot loop: writes stored a second`,
      ours: `${damped.toFixed(1)}, from ${seconds(untilDamped)} after the policy`,
      baseline: `no policy: ${count(free)}`,
      target: { text: '100× fewer', met: Math.max(1 / LOOP_SECONDS, damped) * 100 <= free },
    });
  } finally {
    await remove(broker);
    await operator.uninstall();
  }
}
