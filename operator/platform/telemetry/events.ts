import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { FIELD_MANAGER, GROUP } from '../../api/names.ts';
import type { KubeObject } from '../../api/objects.ts';
import { EVENTS } from '../../api/resources.ts';
import type { Clock, Monotonic } from '../../model/time.ts';
import type { Kube } from '../kube/client.ts';

import pLimit from 'p-limit';

const MAX_MESSAGE = 1024;
const MAX_QUEUED = 256;
/** So that one tenant's flood leaves room for the others' Events. */
const MAX_QUEUED_PER_NAMESPACE = 64;
const MAX_REMEMBERED = 512;
/** A repeat within this time raises the count of the first Event. The API server keeps Events for an hour. */
const SERIES_MS = 600_000;

interface Note {
  type: string;
  reason: string;
  message: string;
}

interface Series {
  name: string;
  count: number;
  startedAt: Monotonic;
}

export interface Events {
  /** Puts an Event on each object, which must carry apiVersion and kind. Never throws and never blocks. */
  record(objects: KubeObject[], type: 'Normal' | 'Warning', reason: string, message: string): void;
}

/** `instance` names this replica. Events are best effort: a failed or surplus one is logged and dropped. */
export function createEvents(kube: Kube, clock: Clock, log: Logger, instance: string): Events {
  const inOrder = pLimit(1);
  const queued: (string | undefined)[] = [];
  const recent = new Map<string, Series>();

  async function send({ apiVersion, kind, metadata }: KubeObject, note: Note): Promise<void> {
    const namespace = metadata.namespace ?? 'default';
    const now = new Date(clock.wall()).toISOString();
    const key = JSON.stringify([metadata.uid, note]);
    const series = recent.get(key);
    // Forgotten until the write succeeds, so that the next one starts afresh if the Event is gone.
    recent.delete(key);
    if (series && clock.now() - series.startedAt < SERIES_MS) {
      await kube.patch(EVENTS, { namespace, name: series.name }, { count: ++series.count, lastTimestamp: now });
      return remember(key, series);
    }
    const name = `${FIELD_MANAGER}.${randomBytes(10).toString('hex')}`;
    const event = {
      metadata: { name, namespace },
      involvedObject: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      ...note,
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
      source: { component: FIELD_MANAGER },
      reportingComponent: `${GROUP}/operator`,
      reportingInstance: instance,
    };
    await kube.create(EVENTS, event);
    remember(key, { name, count: 1, startedAt: clock.now() });
  }

  function remember(key: string, series: Series): void {
    recent.set(key, series);
    const [oldest] = recent.keys();
    if (recent.size > MAX_REMEMBERED && oldest !== undefined) recent.delete(oldest);
  }

  return {
    record(objects, type, reason, message) {
      const namespace = objects[0]?.metadata.namespace;
      if (
        queued.length >= MAX_QUEUED ||
        queued.filter((other) => other === namespace).length >= MAX_QUEUED_PER_NAMESPACE
      )
        return log.warn({ namespace, reason }, 'dropped an Event: too many are waiting');
      const note = { type, reason, message: message.slice(0, MAX_MESSAGE) };
      for (const object of objects) {
        queued.push(namespace);
        void inOrder(send, object, note)
          .catch((err: unknown) => log.warn({ err, reason }, 'could not record an Event'))
          .finally(() => queued.shift());
      }
    },
  };
}
