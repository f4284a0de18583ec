// Runs the product's rules on a model world. Like the operator, it runs them only when woken and at their own deadlines.
import assert from 'node:assert/strict';
import { objectKey } from '../../../../../operator/api/objects.ts';
import { assess } from '../../../../../operator/duties/stall/rules/assess.ts';
import { conclude, type Conclusion } from '../../../../../operator/duties/stall/rules/conclude.ts';
import { kindStatuses } from '../../../../../operator/duties/stall/rules/coverage.ts';
import { NO_MEMORY } from '../../../../../operator/duties/stall/rules/facts.ts';
import { KindTracker } from '../../../../../operator/duties/stall/rules/kind-tracker.ts';
import { afterTouch } from '../../../../../operator/duties/stall/rules/probes.ts';
import { TOUCH_GAP_MS } from '../../../../../operator/duties/stall/rules/reaction.ts';
import { NO_RESTARTS, withRestart } from '../../../../../operator/duties/stall/rules/restart-history.ts';
import { kindSettings } from '../../../../../operator/duties/stall/rules/settings.ts';
import { processOf } from '../../../../../operator/duties/stall/rules/uptime.ts';
import { sameIncident } from '../../../../../operator/model/incident-key.ts';
import { kindFacts } from '../../../../../operator/model/kind-facts.ts';
import { objectFilters } from '../../../../../operator/model/object-filters.ts';
import { metricsEndpoint } from '../../../../../operator/model/queues.ts';
import { EPOCH, nameOf, type Store } from './cluster.ts';
import type { World } from './world.ts';

export interface Incident {
  class: string;
  subject?: any;
  outcome: string;
  finding: any;
}

export class Guard {
  readonly incidents: Incident[] = [];
  /** When each restart was made, and for what. */
  readonly restarts: { at: number; witness: string }[] = [];
  touches = 0;
  history = NO_RESTARTS;
  last: Conclusion | undefined;
  status: any;
  readonly #world: World;
  #facts: any;
  #kinds: any[] = [];
  #memory = NO_MEMORY;
  #scrape: { process: unknown; metrics: any; dueAt: number } | undefined;
  #wakeAt = Infinity;
  #busyUntil = 0;
  #runs = { at: 0, count: 0 };

  constructor(world: World) {
    this.#world = world;
    this.failOver('cold');
  }

  /** A cold successor knows only what a list, the status and the ledger show. A warm one has kept its digests. */
  failOver(how: 'cold' | 'warm'): void {
    this.status = this.#facts && kindStatuses(this.#facts, this.last!.kinds, this.status);
    if (how === 'cold') {
      for (const { store, listener } of this.#kinds) store.listeners.delete(listener);
      this.#kinds = this.#world.stores.map((store, index) => this.#watch(store, this.#world.spec.kinds[index]));
    }
    for (const [index, kind] of this.#kinds.entries())
      kind.learnt = {
        countsTouches: this.status?.[index]?.probe === 'Counter',
        key: this.status?.[index]?.probeObject,
      };
    this.#memory = NO_MEMORY;
    this.#scrape = undefined;
    this.wake(0);
  }

  wake(afterMs: number): void {
    const { time } = this.#world;
    const at = Math.max(time.now + afterMs, this.#busyUntil);
    if (at >= this.#wakeAt) return;
    this.#wakeAt = at;
    time.after(at - time.now, () => {
      if (this.#wakeAt !== at) return;
      this.#wakeAt = Infinity;
      this.#run();
    });
  }

  #watch(store: Store, rule: any): object {
    const { time, spec } = this.#world;
    const target = this.#world.target();
    const resource = {
      apiVersion: rule.apiVersion,
      kind: rule.kind,
      plural: `${rule.kind.toLowerCase()}s`,
      namespaced: true,
      statusSubresource: true,
    };
    const facts = kindFacts(target.profile, rule);
    const { counts, isPaused } = objectFilters(facts, []);
    const tracker = new KindTracker(kindSettings({ rule, resource, facts }, spec, target), isPaused);
    for (const signal of this.status?.find(({ kind }: any) => kind === rule.kind)?.shown ?? []) tracker.recall(signal);
    const objects = new Map<string, any>();
    const see = (object: any, deleted: boolean, origin: 'list' | 'watch' = 'watch'): void => {
      const [key, revision] = [objectKey(object.metadata), tracker.revision];
      if (!deleted && counts(object))
        objects.set(key, tracker.digest(object, objects.get(key), origin, time.now as any));
      else if (objects.has(key)) {
        tracker.deleted(key, objects.get(key), time.now as any);
        objects.delete(key);
      }
      if (tracker.revision !== revision) this.wake(500);
    };
    for (const object of store.objects.values()) see(object, false, 'list');
    store.listeners.add(see);
    return {
      store,
      listener: see,
      tracker,
      objects,
      partlyHidden: false,
      watch: { state: 'Live', seeingSince: time.now },
    };
  }

  #metrics(target: any): object {
    const { time, spec } = this.#world;
    if (!metricsEndpoint(spec, target)) return { state: 'None' };
    if (!this.#scrape || this.#scrape.process !== processOf(target) || time.now >= this.#scrape.dueAt) {
      const samples = this.#world.process?.metrics();
      const metrics = samples ? { state: 'Read', samples: samples } : { state: 'Unavailable', why: 'no answer' };
      this.#scrape = { process: processOf(target), metrics: { ...metrics, at: time.now }, dueAt: 0 };
    }
    return this.#scrape.metrics;
  }

  #run(): void {
    const world = this.#world;
    const { now } = world.time;
    this.#runs = { at: now, count: this.#runs.at === now ? this.#runs.count + 1 : 1 };
    assert(this.#runs.count < 20, 'The rules keep asking to be run at once');
    const [target, wall] = [world.target(), EPOCH + now];
    for (const { tracker, objects } of this.#kinds) tracker.timers.passTime(objects, wall, now);
    const openIncidents = this.incidents.filter(({ outcome }) => outcome === 'Open');
    const mayTouch = world.spec.mode !== 'Observe';
    const facts: any = {
      now,
      wall,
      spec: world.spec,
      target,
      kinds: this.#kinds,
      metrics: this.#metrics(target),
      history: this.history,
      openIncidents,
      mayTouch,
    };

    const assessment = assess(facts, this.#memory);
    const cause = assessment.trouble && world.cause;
    const inquiries: any = {
      cause,
      causeUnknown: false,
      lostWakeups: [],
      wakeupEnds: new Map(),
      steadyWall: wall,
      blind: false,
    };
    const conclusion = (this.last = conclude(facts, assessment, inquiries));
    this.#memory = conclusion.memory;
    this.history = conclusion.history;
    this.#facts = facts;
    if (this.#scrape) this.#scrape.dueAt = conclusion.scrapeAt;
    this.#report(conclusion, openIncidents);
    this.#touch(conclusion);

    const { restart } = conclusion;
    if (restart.step === 'Evict' && mayTouch) {
      this.history = withRestart(this.history, restart.record);
      this.restarts.push({ at: now, witness: restart.stalls[0]!.witness });
      world.replacePod();
    }
    if (conclusion.deadline < Infinity) this.wake(conclusion.deadline - now);
  }

  #report({ findings, endings }: Conclusion, open: Incident[]): void {
    for (const finding of findings) {
      const known = open.find((incident) => sameIncident(incident as any, finding));
      if (known) known.finding = finding;
      else this.incidents.push({ class: finding.class, subject: finding.subject, outcome: 'Open', finding });
    }
    for (const { key, outcome } of endings)
      open.find((incident) => sameIncident(incident as any, key))!.outcome = outcome;
  }

  #touch({ kinds }: Conclusion): void {
    const { time } = this.#world;
    for (const { probing, settings, memory, tracker } of kinds) {
      if (!probing.touch) continue;
      const { keys, field, times } = probing.touch;
      const { store } = this.#kinds.find((kind) => kind.tracker === tracker);
      for (let round = 0; round < times; round++) {
        time.after(round * TOUCH_GAP_MS, () => {
          for (const [namespace, name] of keys.map((key) => key.split('/'))) {
            const own = nameOf({ metadata: { namespace, name } });
            if (store.objects.has(own)) store.mark(own, 'annotations', { [field[2]!]: `${time.now}` }, 'watchpolicy');
            this.touches++;
          }
        });
      }
      const sentAt = time.now + (times - 1) * TOUCH_GAP_MS + 1;
      this.#busyUntil = Math.max(this.#busyUntil, sentAt);
      const probe = afterTouch(memory.probe, undefined, sentAt as any);
      this.#memory = { ...this.#memory, kinds: { ...this.#memory.kinds, [settings.id]: { ...memory, probe } } };
    }
  }
}
