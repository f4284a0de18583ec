// `make conformance`: plays the script on the controllers in the given folders, and records the results.
// The word `built-in` stands for the test controllers. ONLY is a pattern for the steps and cases to play.
import fs from 'node:fs/promises';
import path from 'node:path';
import { describeNamespace, labDir, logsOf, toolsDir } from '../support/index.ts';
import { casesByProfile } from './cases/index.ts';
import { readFolder } from './installation.ts';
import { describeResult, recordResult, type StepResult } from './results.ts';
import { setStage } from './stage.ts';
import type { Step } from './step-parts.ts';
import { steps } from './steps.ts';
import type { Subject } from './subject.ts';
import { testControllers } from './test-controllers.ts';

const pace = { limits: { watch: 15, reconcile: 20, list: 45 }, asShipped: !process.env['QUICK'] };
const chosen = new RegExp(process.env['ONLY'] ?? '', 'i');
const reports = path.join(toolsDir, 'conformance');

async function saveReport(subject: Subject, step: string, error: unknown): Promise<string> {
  const file = path.join(
    reports,
    `${subject.installation.policy.spec.profile}-${subject.installation.version}-${step.replaceAll(/\W+/g, '-')}.txt`,
  );
  const log = await subject.pod().then((pod) => logsOf(pod, { tailLines: '100' }), String);
  await fs.writeFile(file, [String(error), await describeNamespace(subject.namespace), log].join('\n'));
  return file;
}

async function attempt(subject: Subject, name: string, step: Step): Promise<StepResult> {
  const { product, version } = subject.installation;
  const say = (text: string): void =>
    console.log(`${new Date().toISOString()} ${product} ${version}: ${name}: ${text}`);
  try {
    const { remark, ...result } = await step(subject, pace);
    say(`${describeResult(result)}: ${remark}`);
    return result;
  } catch (error) {
    say(`FAILED: ${String(error)}\nSee ${await saveReport(subject, name, error)}`);
    process.exitCode = 1;
    return { outcome: 'failed' };
  }
}

async function play(subject: Subject): Promise<void> {
  const { product, version, policy } = subject.installation;
  const { profile } = policy.spec;
  const played = { steps: {} as Record<string, StepResult>, cases: {} as Record<string, StepResult> };
  const script = Object.entries({ ...steps, ...casesByProfile[profile] });
  for (const [name, step] of script.filter(([title]) => title === 'install' || chosen.test(title))) {
    const result = await attempt(subject, name, step);
    played[name in steps ? 'steps' : 'cases'][name] = result;
    // The later steps need a controller that works.
    if (result.outcome === 'failed') break;
  }
  if (pace.asShipped) recordResult({ product, profile, version, ...played }, process.env['ONLY'] ? 'partial' : 'whole');
}

labDir();
await fs.mkdir(reports, { recursive: true });
const read = (folder: string) => (folder === 'built-in' ? testControllers() : readFolder(folder));
const installations = (await Promise.all(process.argv.slice(2).map(read))).flat();
const { operator, subjects } = await setStage(installations);
await Promise.all(subjects.map(play));
await fs.writeFile(path.join(reports, 'operator.log'), await operator.logs());
