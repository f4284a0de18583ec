// Keeps one watch, with its nudges, for each kind of a policy that needs one.
import { wantsResync } from '../../model/nudging.ts';
import type { WatchedKind } from '../../model/watched-kind.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Wake } from '../../platform/runtime/queue.ts';
import type { PolicyContext } from '../../target/context.ts';
import { StallWatch } from './kind-watch.ts';
import { Resync } from './resync.ts';
import { kindSettings } from './rules/settings.ts';
import { Wakeups } from './wakeups.ts';

export interface KindParts {
  watch: StallWatch;
  wakeups: Wakeups;
  resync: Resync;
}

export class StallWatches {
  readonly #platform: Platform;
  readonly #wake: Wake;
  #parts = new Map<WatchedKind, KindParts & { settings: string }>();
  #image: string | undefined;

  constructor(platform: Platform, wake: Wake) {
    this.#platform = platform;
    this.#wake = wake;
  }

  /** Gives true for `isNewProgram` if the image has changed, so that what was learnt of the last one no longer holds. */
  sync(context: PolicyContext): { parts: KindParts[]; isNewProgram: boolean } {
    const { policy, target } = context;
    const isNewProgram = this.#image !== undefined && this.#image !== target.container.image;
    this.#image = target.container.image;
    const before = this.#parts;
    this.#parts = new Map();
    for (const kind of context.kinds) {
      const settings = kindSettings(kind, policy.spec, target);
      if (settings.limitMs === 0 && !kind.facts.owns?.length && !wantsResync(kind)) continue;
      const text = JSON.stringify(settings);
      const kept = before.get(kind);
      if (kept?.settings === text) {
        if (isNewProgram) kept.watch.tracker.forgetEdits();
        this.#parts.set(kind, kept);
        continue;
      }
      const watch = new StallWatch(this.#platform, context, kind, settings, this.#wake);
      this.#parts.set(kind, {
        watch,
        wakeups: new Wakeups(this.#platform, watch, this.#wake),
        resync: new Resync(watch),
        settings: text,
      });
    }
    for (const [kind, parts] of before) if (this.#parts.get(kind) !== parts) closeParts(parts);
    return { parts: [...this.#parts.values()], isNewProgram };
  }

  close(): void {
    for (const parts of this.#parts.values()) closeParts(parts);
    this.#parts = new Map();
  }
}

function closeParts({ watch, wakeups }: KindParts): void {
  wakeups.close();
  watch.close();
}
