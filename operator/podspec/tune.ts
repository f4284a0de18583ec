// The one function behind the workload patch, pod admission and `watchpolicy render`.
import { millis } from '../api/duration.ts';
import type { Container, PodTemplate } from '../api/objects.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { Knob, KnobName, Profile } from '../api/profile-schema.ts';
import type { SettingStatus } from '../api/status-schema.ts';
import { withKinds } from '../model/kind-facts.ts';
import { commandLineOf, findFlag, scriptMentions } from './command-line.ts';
import { setVariable } from './env.ts';
import { setFlag } from './flags.ts';
import { knobFor, slotOf, twinOf, whyIgnored, withoutKnob } from './knobs.ts';
import type { Expectation, Outcome } from './outcome.ts';
import type { Edit } from './record.ts';
import { isKnob, requestsOf, type Request } from './requests.ts';
import { keepingModule, MODULE_VARIABLES, setThroughModule } from './settings-module.ts';
import { formatKnob } from './values.ts';

interface Draft {
  template: PodTemplate;
  container: Container;
  controller: Program;
  /** The setting that has taken each flag or variable. */
  claims: Map<string, string>;
  edits: Edit[];
}

type Round = Pick<TuneResult, 'changed' | 'settings' | 'expectations'>;

type Attempt = { way: SettingStatus['met']; outcome: Outcome };

/** The container to tune, and what is known about the program in it. */
export interface Program {
  container: Pick<Container, 'name'>;
  profile: Profile;
  version: string | undefined;
}

export interface TuneResult {
  /** The very template passed in, when it already meets the policy. */
  template: PodTemplate;
  changed: boolean;
  settings: SettingStatus[];
  expectations: Expectation[];
  /** What was changed, in order. `restore` undoes it. */
  edits: Edit[];
}

/** Pure and idempotent. `requests` narrows it to some of what the policy asks for. */
export function tune(
  template: PodTemplate,
  spec: PolicySpec,
  controller: Program,
  requests: Request[] = requestsOf(withKinds(spec, controller.profile)),
): TuneResult {
  const copy = structuredClone(template);
  const container = containerOf(copy, controller.container.name);
  if (!container) throw new Error(`the pod template has no container named ${controller.container.name}`);
  const edits: Edit[] = [];
  const round = (): Round =>
    applyAll({ template: copy, container, controller, claims: new Map(), edits }, spec, requests);

  // One setting may change a variable through which an earlier one was met. The next round then sets that one outright.
  const first = round();
  let last = first;
  for (let left = requests.length; last.changed && left > 0; left--) last = round();
  return { ...first, template: first.changed ? copy : template, settings: last.settings, edits };
}

function applyAll(draft: Draft, spec: PolicySpec, requests: Request[]): Round {
  const round: Round = { changed: false, settings: [], expectations: [] };
  for (const request of requests) {
    const { way, outcome } = attempt(draft, spec, request);
    if ('refused' in outcome) {
      round.settings.push({ ...request, met: 'Refused', detail: outcome.refused });
      continue;
    }
    round.settings.push({ ...request, met: way, detail: outcome.detail });
    round.changed ||= outcome.changes.length > 0;
    for (const expectation of outcome.expectations) addExpectation(round.expectations, expectation);
    for (const change of outcome.changes) {
      addEdit(draft.edits, { setting: request.setting, container: draft.container.name, change });
    }
  }
  return round;
}

export function containerOf({ spec }: PodTemplate, name: string): Container | undefined {
  return spec.containers.find((container) => container.name === name);
}

/** Two settings may share the module, which the first of them puts in place. */
function addExpectation(known: Expectation[], next: Expectation): void {
  if (!known.some(({ name, expected }) => name === next.name && expected === next.expected)) known.push(next);
}

/** A variable that is written twice gets one edit, from its original to its final value. */
function addEdit(edits: Edit[], next: Edit): void {
  const earlier = edits.find(({ change }) => change.type === 'env' && change.name === next.change.name);
  if (earlier?.change.type !== 'env' || next.change.type !== 'env') edits.push(next);
  else earlier.change.value = next.change.value;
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
  return { way: 'Env', outcome: setVariable(draft.container, name, keepingModule(draft.container, name, value)) };
}

function passesFlag(container: Container, flag: string): boolean {
  const line = commandLineOf(container);
  return scriptMentions(line, flag) || findFlag(line, [flag]).length > 0;
}

function refusal(refused: string): Attempt {
  return { way: 'Refused', outcome: { refused } };
}
