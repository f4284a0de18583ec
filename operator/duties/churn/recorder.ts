import type { Resource } from '../../api/resources.ts';
import type { Cache } from '../../platform/kube/watch/cache.ts';
import type { Watches } from '../../platform/kube/watches.ts';
import { followObject } from '../../target/follow.ts';
import type { Explanation, LoopExplainer } from './rules/explain.ts';

/** For each kind of a policy. Each recording is one watch and one version of one object. */
const MAX_RECORDINGS = 4;

interface Recording {
  explainer: LoopExplainer;
  cache: Cache<true>;
}

export interface RecorderOptions {
  newExplainer(): LoopExplainer;
  /** Called at each version from which the object's loop can be explained. */
  onExplained(key: string, explanation: Explanation): void;
}

/** Follows the bodies of the few objects that are being explained. */
export class Recorder {
  readonly #watches: Watches;
  readonly #resource: Resource;
  readonly #options: RecorderOptions;
  readonly #recordings = new Map<string, Recording>();

  constructor(watches: Watches, resource: Resource, options: RecorderOptions) {
    this.#watches = watches;
    this.#resource = resource;
    this.#options = options;
  }

  get keys(): string[] {
    return [...this.#recordings.keys()];
  }

  /** False if there is no room. */
  start(key: string): boolean {
    if (this.#recordings.has(key)) return true;
    if (this.#recordings.size >= MAX_RECORDINGS) return false;
    const explainer = this.#options.newExplainer();
    const cache = followObject(this.#watches, this.#resource, key, (version) => {
      explainer.add(version);
      this.report(key);
    });
    this.#recordings.set(key, { explainer, cache });
    return true;
  }

  report(key: string): void {
    const explanation = this.#recordings.get(key)?.explainer.explain();
    if (explanation) this.#options.onExplained(key, explanation);
  }

  stop(key: string): void {
    this.#recordings.get(key)?.cache.close();
    this.#recordings.delete(key);
  }

  close(): void {
    for (const key of this.keys) this.stop(key);
  }
}
