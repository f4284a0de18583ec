import { isRecord, valueAt } from '../api/field-path.ts';
import type { PodTemplate } from '../api/objects.ts';
import type { InputDocument } from '../input/documents.ts';
import { lineOf, problemAt } from '../input/locate.ts';
import { didYouMean } from '../input/near-miss.ts';
import { InputError, type FieldPath } from '../input/problem.ts';
import { objectsIn, type PlacedObject } from './objects.ts';

export const TEMPLATE_PATH = ['spec', 'template'] as const;
const WORKLOAD_KINDS = new Set<unknown>(['Deployment', 'StatefulSet', 'DaemonSet']);
const NAMES_SHOWN = 8;

export interface PlacedWorkload extends PlacedObject {
  /** `Kind/name`. */
  name: string;
  namespace: string | undefined;
}

function isWorkload({ object }: PlacedObject): boolean {
  // Other API groups have kinds of the same names.
  return WORKLOAD_KINDS.has(object['kind']) && String(object['apiVersion']).startsWith('apps/');
}

export function placeOf({ document, path }: PlacedObject): string {
  return `${document.file}:${lineOf(document, path)}`;
}

/** The workloads among manifests, by kind and name. */
export class Workloads {
  readonly #byName: Map<string, PlacedWorkload[]>;

  constructor(documents: InputDocument[], defaultNamespace: string | undefined) {
    const workloads = objectsIn(documents)
      .filter(isWorkload)
      .map((placed) => {
        const namespace = valueAt(placed.object, ['metadata', 'namespace']);
        const name = `${String(placed.object['kind'])}/${String(valueAt(placed.object, ['metadata', 'name']))}`;
        return {
          ...placed,
          name,
          namespace: namespace && typeof namespace === 'string' ? namespace : defaultNamespace,
        };
      });
    this.#byName = Map.groupBy(workloads, ({ name }) => name);
  }

  /** Where either side names no namespace, it gets one when it is applied, so any will do. */
  find(name: string, namespace: string | undefined): PlacedWorkload[] {
    const named = this.#byName.get(name) ?? [];
    if (namespace === undefined) return named;
    const exact = named.filter((workload) => workload.namespace === namespace);
    return exact.length > 0 ? exact : named.filter((workload) => workload.namespace === undefined);
  }

  /** Says what is there instead of a workload that `find` did not find. */
  explainMissing(name: string, namespace: string | undefined): string {
    const elsewhere = this.#byName.get(name)?.[0];
    if (elsewhere) return `expected ${name} in namespace ${namespace}, found it in ${elsewhere.namespace}`;
    const shown = this.#byName.keys().take(NAMES_SHOWN).toArray();
    const more = this.#byName.size > NAMES_SHOWN ? ` and ${this.#byName.size - NAMES_SHOWN} more` : '';
    return `expected ${name}, found ${shown.join(', ') || 'no workload'}${more}${didYouMean(name, this.#byName.keys())}`;
  }
}

type Fault = [FieldPath, string];

function* listFaults(owner: Record<string, unknown>, key: string, item: 'text' | 'a mapping'): Generator<Fault> {
  const list = owner[key] ?? [];
  if (!Array.isArray(list)) return yield [[key], 'must be a list'];
  const index = list.findIndex((each) => (item === 'text' ? typeof each !== 'string' : !isRecord(each)));
  if (index >= 0) yield [[key, index], item === 'text' ? 'must be text; put it in quotes' : 'must be a mapping'];
}

function* containerFaults(container: Record<string, unknown>): Generator<Fault> {
  if (typeof container['name'] !== 'string') yield [['name'], 'must be text'];
  if (typeof (container['image'] ?? '') !== 'string') yield [['image'], 'must be text'];
  for (const key of ['command', 'args']) yield* listFaults(container, key, 'text');
  for (const key of ['env', 'envFrom', 'volumeMounts']) yield* listFaults(container, key, 'a mapping');
  const variables = Array.isArray(container['env']) ? container['env'] : [];
  const index = variables.findIndex((variable) => typeof (valueAt(variable, ['value']) ?? '') !== 'string');
  if (index >= 0) yield [['env', index, 'value'], 'must be text; put it in quotes'];
}

/** Faults in the parts of a pod spec that tuning reads. The API server would refuse them too. */
function* podFaults(spec: unknown): Generator<Fault> {
  if (!isRecord(spec) || !Array.isArray(spec['containers'])) return yield [['containers'], 'must be a list'];
  for (const key of ['containers', 'volumes']) yield* listFaults(spec, key, 'a mapping');
  for (const [index, container] of spec['containers'].entries()) {
    for (const [path, message] of containerFaults(container)) yield [['containers', index, ...path], message];
  }
}

export function templateOf({ document, path, object }: PlacedObject): PodTemplate {
  const template = valueAt(object, TEMPLATE_PATH);
  const [fault] = podFaults(valueAt(template, ['spec']));
  if (fault) throw new InputError(problemAt(document, [...path, ...TEMPLATE_PATH, 'spec', ...fault[0]], fault[1]));
  return template as PodTemplate;
}
