import type { ObjectMeta } from '../../../api/objects.ts';
import type { Subscription } from './subscription.ts';

type ByName = Map<string, Set<Subscription>>;

/** Subscriptions by namespace and name, so that an object costs nothing for those that it does not concern. */
export class Audience {
  readonly all = new Set<Subscription>();
  readonly #byNamespace = new Map<string, ByName>();

  constructor(subscriptions: Iterable<Subscription> = []) {
    for (const subscription of subscriptions) this.add(subscription);
  }

  add(subscription: Subscription): void {
    const { namespace, name } = subscription;
    this.#byNamespace.getOrInsert(namespace, new Map()).getOrInsert(name, new Set()).add(subscription);
    this.all.add(subscription);
  }

  delete(subscription: Subscription): void {
    const { namespace, name } = subscription;
    const byName = this.#byNamespace.get(namespace);
    byName?.get(name)?.delete(subscription);
    if (byName?.get(name)?.size === 0) byName.delete(name);
    if (byName?.size === 0) this.#byNamespace.delete(namespace);
    this.all.delete(subscription);
  }

  needsBody(): boolean {
    return this.all.values().some((subscription) => subscription.needsBody);
  }

  visit({ namespace, name }: ObjectMeta, visitor: (subscription: Subscription) => void): void {
    visitNamed(this.#byNamespace.get(''), name, visitor);
    if (namespace) visitNamed(this.#byNamespace.get(namespace), name, visitor);
  }
}

function visitNamed(byName: ByName | undefined, name: string, visitor: (subscription: Subscription) => void): void {
  byName?.get('')?.forEach(visitor);
  byName?.get(name)?.forEach(visitor);
}
