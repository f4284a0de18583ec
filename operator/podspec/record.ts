// The stored form of our changes. Every later release must be able to read it.
import * as Type from 'typebox';
import type { Static } from 'typebox';
import { GROUP } from '../api/names.ts';
import type { ObjectMeta } from '../api/objects.ts';
import { checkSchema } from '../api/validate.ts';

/** On a workload that we patched, and on a pod that we tuned at admission. */
export const RECORD_ANNOTATION = `${GROUP}/tuning`;

const Word = Type.Object({
  field: Type.Union([Type.Literal('command'), Type.Literal('args')]),
  index: Type.Integer({ minimum: 0 }),
  text: Type.String(),
});

const FlagChange = Type.Object({
  type: Type.Literal('flag'),
  name: Type.String(),
  value: Type.String(),
  /** The words of every earlier occurrence, with their places in command and args together. */
  before: Type.Array(Word),
  /** Fingerprint of the command line as we left it. While it matches, those places are exact. */
  line: Type.String(),
});
export type FlagChange = Static<typeof FlagChange>;

const EnvChange = Type.Object({
  type: Type.Literal('env'),
  name: Type.String(),
  value: Type.String(),
  before: Type.Optional(
    Type.Object({ value: Type.Optional(Type.String()), valueFrom: Type.Optional(Type.Object({})) }),
  ),
});
export type EnvChange = Static<typeof EnvChange>;

/** `argument`: one positional word that we appended. `module`: the settings module's annotation, volume and mount. */
const Addition = Type.Object({
  type: Type.Union([Type.Literal('argument'), Type.Literal('module')]),
  name: Type.String(),
});

const Edit = Type.Object({
  setting: Type.String(),
  container: Type.String(),
  change: Type.Union([FlagChange, EnvChange, Addition]),
});
export type Edit = Static<typeof Edit>;

const FieldOwner = Type.Object({ manager: Type.String(), operation: Type.String(), path: Type.Array(Type.String()) });
export type FieldOwner = Static<typeof FieldOwner>;

export const TuningRecord = Type.Object(
  {
    version: Type.Literal(1),
    policy: Type.String(),
    requests: Type.Array(Type.Object({ setting: Type.String(), value: Type.String() })),
    edits: Type.Array(Edit),
    /** Workloads only: when we patched, and who managed the fields that the patch took over. */
    at: Type.Optional(Type.String()),
    owners: Type.Optional(Type.Array(FieldOwner)),
    /** Owners that use server-side apply were given the mark that their next apply takes away. */
    marked: Type.Optional(Type.Boolean()),
  },
  { description: 'The record of a tuning.' },
);
export type TuningRecord = Static<typeof TuningRecord>;

export class UnreadableRecord extends Error {}

export function readRecord(metadata: Partial<ObjectMeta> | undefined): TuningRecord | undefined {
  const text = metadata?.annotations?.[RECORD_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const record: unknown = JSON.parse(text);
    const [problem] = checkSchema(TuningRecord, record);
    if (problem) throw new Error(problem.message);
    return record as TuningRecord;
  } catch (cause) {
    throw new UnreadableRecord(
      `The annotation ${RECORD_ANNOTATION} on ${metadata?.name} was edited, or written by a newer release, so the ` +
        'original settings are unknown. Upgrade WatchPolicy, or remove the annotation to take the present settings as original.',
      { cause },
    );
  }
}
