// The one function behind the workload patch, pod admission and `watchpolicy render`.
import { millis } from '../api/duration.ts';
import type { Container, PodTemplate } from '../api/objects.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { SettingStatus } from '../api/status-schema.ts';
import type { Knob, KnobName } from '../profiles/contract.ts';
import { commandLineOf, findFlag, scriptMentions } from './command-line.ts';
import type { Controller, Outcome, Request, TuneResult } from './contract.ts';
import { setVariable } from './env.ts';
import { setFlag } from './flags.ts';
import { knobFor, slotOf, twinOf, whyIgnored, withoutKnob } from './knobs.ts';
import { isKnob, requestsOf } from './requests.ts';
import { MODULE_VARIABLES, setThroughModule } from './settings-module.ts';
import { formatKnob } from './values.ts';

interface Draft {
  template: PodTemplate;
  container: Container;
  controller: Controller;
  /** The setting that has taken each flag or variable. */
  claims: Map<string, string>;
}

type Attempt = { way: SettingStatus['met']; outcome: Outcome };

/** Pure and idempotent. `requests` narrows it to some of what the policy asks for. */
export function tune(
  template: PodTemplate,
  spec: PolicySpec,
  controller: Controller,
  requests: Request[] = requestsOf(spec),
): TuneResult {
  const copy = structuredClone(template);
  const { name } = controller.container;
  const container = containerOf(copy, name);
  if (!container) throw new Error(`the pod template has no container named ${name}`);
  const draft: Draft = { template: copy, container, controller, claims: new Map() };
  const result: TuneResult = { template, changed: false, settings: [], expectations: [], edits: [] };

  for (const request of requests) {
    const { way, outcome } = attempt(draft, spec, request);
    if ('refused' in outcome) {
      result.settings.push({ ...request, met: 'Refused', detail: outcome.refused });
      continue;
    }
    result.settings.push({ ...request, met: way, detail: outcome.detail });
    const known = new Set(result.expectations.map((expectation) => expectation.name));
    result.expectations.push(...outcome.expectations.filter((expectation) => !known.has(expectation.name)));
    result.edits.push(...outcome.changes.map((change) => ({ setting: request.setting, container: name, change })));
  }
  return result.edits.length > 0 ? { ...result, template: copy, changed: true } : result;
}

export function containerOf({ spec }: PodTemplate, name: string): Container | undefined {
  return spec.containers.find((container) => container.name === name);
}

function attempt(draft: Draft, spec: PolicySpec, { setting, value }: Request): Attempt {
  if (!isKnob(setting)) return assign(draft, setting, setting, value);
  const knob = knobFor(setting, spec, draft.controller);
  if (knob) return turn(draft, setting, knob, millis(value));
  const { met, detail } = withoutKnob(setting, spec, draft.controller);
  return { way: met, outcome: { detail, expectations: [], changes: [] } };
}

function turn(draft: Draft, setting: KnobName, { flag, env, module, format, flagFormat }: Knob, ms: number): Attempt {
  const variable = module ? MODULE_VARIABLES[setting] : env;
  const name = flag && (!variable || passesFlag(draft.container, flag)) ? flag : variable;
  if (!name) return refusal(`The profile names no flag or variable for ${setting}.`);

  let result: Attempt;
  if (module) {
    const value = { program: module, variable: name, seconds: formatKnob(ms, 'seconds') };
    result = { way: 'Module', outcome: setThroughModule(draft.template, draft.container, value) };
  } else {
    result = assign(draft, setting, name, formatKnob(ms, name === flag ? (flagFormat ?? format) : format));
  }
  for (const twin of [flag, variable]) if (twin) draft.claims.set(slotOf(twin), setting);
  return result;
}

function assign(draft: Draft, setting: string, name: string, value: string): Attempt {
  const rival = draft.claims.get(slotOf(name));
  if (rival) return refusal(`${rival} already decides ${name}. Keep only one of the two.`);
  const ignored = whyIgnored(name, draft.controller);
  if (ignored) return refusal(ignored);
  draft.claims.set(slotOf(name), setting);
  if (name.startsWith('-')) return { way: 'Flag', outcome: setFlag(draft.container, name, value) };

  const twin = twinOf(name, draft.controller);
  if (twin && passesFlag(draft.container, twin)) return refusal(`The flag ${twin} outranks ${name}. Set that instead.`);
  if (twin) draft.claims.set(slotOf(twin), setting);
  return { way: 'Env', outcome: setVariable(draft.container, name, value) };
}

function passesFlag(container: Container, flag: string): boolean {
  const line = commandLineOf(container);
  return scriptMentions(line, flag) || findFlag(line, [flag]).length > 0;
}

function refusal(refused: string): Attempt {
  return { way: 'Refused', outcome: { refused } };
}
