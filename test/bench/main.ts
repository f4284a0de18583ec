// node test/bench/main.ts [--scale=0.1] [MEASURE...], inside a lab. docs/performance.md describes each measure.
import { parseArgs } from 'node:util';
import { labDir, runCleanups } from '../support/index.ts';
import { fleet } from './fleet.ts';
import { footprint, objectSizes } from './footprint.ts';
import { offline } from './offline.ts';
import { deafKopf, hotLoop, lostWakeup } from './recovery.ts';
import { row, table, type Bench, type Figure } from './report.ts';
import { webhook } from './webhook.ts';

/** The ones that mostly wait come first, and the one that leaves the cluster busiest comes last. */
const MEASURES: Record<string, (bench: Bench) => Promise<void>> = {
  offline,
  wakeup: lostWakeup,
  kopf: deafKopf,
  loop: hotLoop,
  webhook,
  footprint,
  sizes: objectSizes,
  fleet,
};

const { values, positionals } = parseArgs({
  options: { scale: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const scale = Number(values.scale);
if (!(scale > 0) || positionals.some((name) => !Object.hasOwn(MEASURES, name))) {
  console.error(`usage: main.ts [--scale=FRACTION] [${Object.keys(MEASURES).join('|')}]...`);
  process.exit(2);
}
labDir();

process.once('SIGINT', () => void runCleanups().finally(() => process.exit(130)));

const figures = new Map<string, Figure[]>();
const background: Promise<void>[] = [];
const log = (text: string): void => console.error(`[${Math.round(process.uptime())} s] ${text}`);

for (const [name, measure] of Object.entries(MEASURES)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const own: Figure[] = [];
  figures.set(name, own);
  const report = (figure: Figure): void => {
    own.push(figure);
    log(row(figure));
  };
  const fail = (error: unknown): void => {
    console.error(error);
    report({ measure: name, ours: 'did not finish', target: { text: 'runs', met: false } });
  };
  log(`${name}...`);
  await measure({ scale, report, fail, meanwhile: (work) => void background.push(work.catch(fail)) }).catch(fail);
}
await Promise.all(background);

const all = [...figures.values()].flat();
console.log(`\n${await table(all)}`);
await runCleanups();
process.exit(all.some(({ target }) => target?.met === false) ? 1 : 0);
