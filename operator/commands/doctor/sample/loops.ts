// Watches one kind for hot loops, together with its objects' children and the Events about them.
import type { KindReference, KubeObject } from '../../../api/objects.ts';
import { HeartbeatFinder } from '../../../duties/churn/rules/heartbeat.ts';
import { ownManagers, type IsOwn } from '../../../duties/churn/rules/writers.ts';
import type { KindFacts } from '../../../model/kind-facts.ts';
import { aboutField, groupKey, subjectObject } from '../../../model/loop-subject.ts';
import { managersOf } from '../../../model/managed-fields.ts';
import type { Clock, Monotonic } from '../../../model/time.ts';
import type { Cache } from '../../../platform/kube/watch/cache.ts';
import type { Watches } from '../../../platform/kube/watches.ts';
import type { Claim } from '../../../target/discovery/claims.ts';
import { followObject } from '../../../target/follow.ts';
import { WriteSample, type Loop, type WriteSampleOptions } from './writes.ts';

/** What controllers usually make. Secrets are left out, since even their metadata can hold their values. */
const RELATED_KINDS: KindReference[] = Object.entries({
  v1: ['Event', 'ConfigMap', 'Service', 'Pod'],
  'apps/v1': ['Deployment', 'StatefulSet', 'DaemonSet'],
  'batch/v1': ['Job'],
}).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ apiVersion, kind })));

type Filter = (object: KubeObject) => boolean;

export class LoopSample {
  /** Of the claimed kind. A related kind that cannot be watched spoils nothing else. */
  readonly cache: Cache<true>;
  readonly heartbeats = new HeartbeatFinder();
  /** The related kinds whose watch has not been live. */
  readonly unseen = new Set(RELATED_KINDS.map(({ kind }) => kind));
  readonly #watches: Watches;
  readonly #clock: Clock;
  readonly #namespaces: string[] | undefined;
  readonly #isOwn: IsOwn;
  readonly #own: WriteSample;
  readonly #related: WriteSample[];

  constructor(claim: Claim, facts: KindFacts, counts: Filter, { watches, clock }: { watches: Watches; clock: Clock }) {
    const { controller, resource, visible, except } = claim;
    this.#watches = watches;
    this.#clock = clock;
    this.#namespaces = visible === 'all' ? undefined : visible;
    this.#isOwn = ownManagers(controller);
    const inScope: Filter = ({ metadata }) => !except?.includes(metadata.namespace ?? '');

    this.#own = new WriteSample({ kind: resource, isOwn: this.#isOwn, dampPaths: facts.dampPaths });
    this.cache = this.#feed(this.#own, resource, false, (object) => {
      if (!inScope(object) || !counts(object)) return false;
      this.heartbeats.add(object, clock.now());
      return true;
    });
    this.#related = RELATED_KINDS.map((kind) =>
      this.#sampleRelated(kind, (object) => inScope(object) && this.#belongsTo(claim, kind, object)),
    );
  }

  /** The most writes that any one object of the claimed kind had. */
  get peak(): number {
    return this.#own.peak;
  }

  /** On the claimed kind itself. */
  loops(now: Monotonic): Loop[] {
    return this.#own.loops(now);
  }

  relatedLoops(now: Monotonic): Loop[] {
    return this.#related.flatMap((sample) => sample.loops(now));
  }

  /** A child of the claimed kind, an Event about one, or what the controller wrote in its namespace with no owner. */
  #belongsTo({ controller, resource }: Claim, kind: KindReference, object: KubeObject): boolean {
    const { namespace, ownerReferences } = object.metadata;
    if (aboutField(kind) || ownerReferences) {
      return subjectObject('', groupKey(kind, object, namespace) ?? '').kind === resource.kind;
    }
    return namespace === controller.key.namespace && managersOf(object.metadata).some(this.#isOwn);
  }

  #sampleRelated(kind: KindReference, counts: Filter): WriteSample {
    const follow: WriteSampleOptions['follow'] = (key, explainer) =>
      followObject(this.#watches, kind, key, (version) => explainer.add(version));
    const sample = new WriteSample({ kind, isOwn: this.#isOwn, follow });
    this.#feed(sample, kind, !aboutField(kind), counts);
    return sample;
  }

  #feed(sample: WriteSample, kind: KindReference, metadataOnly: boolean, counts: Filter): Cache<true> {
    const cache: Cache<true> = this.#watches.cache<KubeObject, true>({
      kind,
      namespaces: this.#namespaces,
      metadataOnly,
      digest: (object, previous, origin) => {
        if (!counts(object)) return undefined;
        if (origin === 'watch') sample.record(object, this.#clock.now(), previous === undefined);
        return true;
      },
      onRemove: (key) => sample.recordDeletion(key, this.#clock.now()),
      onState: () => void (cache.state().live && this.unseen.delete(kind.kind)),
    });
    return cache;
  }
}
