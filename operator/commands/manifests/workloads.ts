import { valueAt } from '../../api/field-path.ts';
import type { InputDocument } from '../../platform/input/documents.ts';
import { lineOf } from '../../platform/input/locate.ts';
import { didYouMean } from '../../platform/input/near-miss.ts';
import { someOf } from '../text.ts';
import { objectsIn, type PlacedObject } from './objects.ts';

const NAMES_SHOWN = 8;
/** Keeps the search for near misses from growing with policies times workloads. */
const NAMES_COMPARED = 200;

export interface PlacedWorkload extends PlacedObject {
  /** `Kind/name`. */
  name: string;
  namespace: string | undefined;
}

function textAt({ object }: PlacedObject, ...keys: string[]): string | undefined {
  const value = valueAt(object, keys);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Other API groups have kinds of the same names. */
function isInAppsGroup(placed: PlacedObject): boolean {
  return textAt(placed, 'apiVersion')?.startsWith('apps/') ?? false;
}

export function placeOf({ document, path }: PlacedObject): string {
  return `${document.file}:${lineOf(document, path)}`;
}

/** The workloads among manifests, by kind and name. */
export class Workloads {
  readonly #byName: Map<string, PlacedWorkload[]>;

  constructor(documents: InputDocument[], defaultNamespace: string | undefined) {
    const workloads = objectsIn(documents)
      .filter(isInAppsGroup)
      .map((placed) => ({
        ...placed,
        name: `${textAt(placed, 'kind') ?? '(no kind)'}/${textAt(placed, 'metadata', 'name') ?? '(no name)'}`,
        namespace: textAt(placed, 'metadata', 'namespace') ?? defaultNamespace,
      }));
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
    const shown = someOf(this.#byName.keys().take(NAMES_SHOWN).toArray(), this.#byName.size, NAMES_SHOWN);

    return `expected ${name}, found ${shown || 'no workload'}${didYouMean(name, this.#byName.keys().take(NAMES_COMPARED))}`;
  }
}
