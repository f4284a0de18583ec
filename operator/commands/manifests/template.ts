import * as Type from 'typebox';
import { valueAt } from '../../api/field-path.ts';
import type { PodTemplate } from '../../api/objects.ts';
import { checkSchema, withoutNulls } from '../../api/validate.ts';
import { problemAt } from '../../platform/input/locate.ts';
import { InputError } from '../../platform/input/problem.ts';
import type { PlacedObject } from './objects.ts';

export const TEMPLATE_PATH = ['spec', 'template'] as const;

const text = Type.Optional(Type.String());
const words = Type.Optional(Type.Array(Type.String()));
const mappings = Type.Optional(Type.Array(Type.Object({})));

/** The parts of a pod template that tuning reads. The API server refuses the same faults. */
export const TunedParts = Type.Object(
  {
    metadata: Type.Optional(Type.Object({ annotations: Type.Optional(Type.Object({})) })),
    spec: Type.Object({
      volumes: mappings,
      containers: Type.Array(
        Type.Object({
          name: Type.String(),
          image: text,
          command: words,
          args: words,
          env: Type.Optional(Type.Array(Type.Object({ name: Type.String(), value: text }))),
          envFrom: mappings,
          volumeMounts: mappings,
        }),
      ),
    }),
  },
  { description: 'A pod template.' },
);

/** The pod template of a workload as the API server would store it. Throws InputError if it is malformed. */
export function templateOf({ document, path, object }: PlacedObject): PodTemplate {
  const template = withoutNulls(valueAt(object, TEMPLATE_PATH));
  const [fault] = checkSchema(TunedParts, template);
  if (fault) throw new InputError(problemAt(document, [...path, ...TEMPLATE_PATH, ...fault.path], fault.message));
  return template as PodTemplate;
}
