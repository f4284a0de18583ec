// One small page of each kind tells whether it is worth watching, and who answers its objects.
import pLimit from 'p-limit';
import type { KubeObject, ManagedFieldsEntry } from '../../api/objects.ts';
import type { Resource } from '../../api/resources.ts';
import { manages } from '../../model/managed-fields.ts';
import type { Reach } from '../../model/rbac.ts';
import type { Kube } from '../../platform/kube/client.ts';

const PAGE_OBJECTS = 20;
const REQUESTS_AT_ONCE = 8;

export interface Preview {
  /** The part of the wanted reach that we may read. */
  visible: Reach;
  empty: boolean;
  /** The field managers that write more than requests. */
  managers: string[];
  /** A progress expression that fits these objects, where they show no other signal. */
  expression: string | undefined;
}

export interface PreviewSource {
  /** Where to look when the whole cluster is out of reach. */
  fallback: readonly string[];
  /** Undefined if the kind cannot be read there. */
  read(resource: Resource, namespace: string | undefined): Promise<Preview | undefined>;
}

/** Whoever writes a spec and no status is a user of the kind, not its controller. */
function isAnswer(entry: ManagedFieldsEntry): boolean {
  return manages(entry, ['f:status']) || !manages(entry, ['f:spec']);
}

export async function readPreview(
  kube: Kube,
  resource: Resource,
  namespace: string | undefined,
  guessExpression: (resource: Resource, objects: KubeObject[]) => string | undefined,
): Promise<Preview | undefined> {
  for await (const { items } of kube.pages(resource, { namespace, limit: PAGE_OBJECTS })) {
    const entries = items.flatMap(({ metadata }) => metadata.managedFields ?? []).filter(isAnswer);
    return {
      visible: namespace ? [namespace] : 'all',
      empty: items.length === 0,
      managers: [...new Set(entries.flatMap(({ manager }) => manager ?? []))],
      expression: guessExpression(resource, items),
    };
  }
  return undefined;
}

export function previewKey({ apiVersion, kind }: Resource, namespace: string | undefined): string {
  return `${apiVersion}/${kind}/${namespace ?? ''}`;
}

/** Reads each page once, however many controllers ask for it. */
export class KindPreviews {
  readonly #source: PreviewSource;
  readonly #turn = pLimit(REQUESTS_AT_ONCE);
  readonly #pages = new Map<string, Promise<Preview | undefined>>();

  constructor(source: PreviewSource) {
    this.#source = source;
  }

  async of(resource: Resource, reach: Reach): Promise<Preview> {
    const whole = reach === 'all' ? await this.#page(resource, undefined) : undefined;
    if (whole) return whole;
    const fallback = resource.namespaced ? this.#source.fallback : [];
    const pages = await Promise.all((reach === 'all' ? fallback : reach).map((name) => this.#page(resource, name)));
    const seen = pages.filter((page) => page !== undefined);
    return {
      visible: seen.flatMap(({ visible }) => visible),
      empty: seen.every(({ empty }) => empty),
      managers: seen.flatMap(({ managers }) => managers),
      expression: seen.find(({ expression }) => expression)?.expression,
    };
  }

  #page(resource: Resource, namespace: string | undefined): Promise<Preview | undefined> {
    const key = previewKey(resource, namespace);
    return this.#pages.getOrInsertComputed(key, () => this.#turn(() => this.#source.read(resource, namespace)));
  }
}
