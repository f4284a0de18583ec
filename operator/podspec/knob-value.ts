import { parseDuration } from '../api/duration.ts';
import type { Container } from '../api/objects.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import type { Knob, KnobName } from '../api/profile-schema.ts';
import { knobFor } from './knobs.ts';
import { readSetting } from './read-setting.ts';
import { MODULE_VARIABLES } from './settings-module.ts';
import type { Program } from './tune.ts';

function parseKnob(text: string, format: Knob['format'] = 'duration'): number | undefined {
  if (format === 'duration') return parseDuration(text);
  if (format === 'iso8601') return parseDuration(text.replace(/^PT/i, '').toLowerCase());
  return /^[\d.]+$/.test(text) ? Number(text) * (format === 'seconds' ? 1000 : 1) : undefined;
}

/** What the container sets a knob to, in milliseconds. Undefined if it does not, or not in a way that we can read. */
export function knobValue(
  name: KnobName,
  spec: PolicySpec,
  controller: Program,
  container: Container,
): number | undefined {
  const knob = knobFor(name, spec, controller);
  if (!knob) return undefined;
  const [fromFlag, fromVariable] = [
    { flags: knob.flag ? [knob.flag] : [] },
    { env: knob.module ? MODULE_VARIABLES[name] : knob.env },
  ].map((source) => {
    const reading = readSetting(container, source);
    return reading === 'unknown' ? undefined : reading.values.at(-1);
  });
  if (fromFlag !== undefined) return parseKnob(fromFlag, knob.flagFormat ?? knob.format);
  return fromVariable === undefined ? undefined : parseKnob(fromVariable, knob.format);
}
