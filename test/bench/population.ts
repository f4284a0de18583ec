// Many objects of one kind, written straight into the lab's etcd: the API server serves and streams them as any others,
// and is spared the work of admitting them, which would take most of the run.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { crdFor, groupOf, installCrd } from '../support/controllers-target.ts';
import { api, eventually, labDir, onCleanup, uniqueName } from '../support/index.ts';
import { KIND, storedObject, type Size, type Version } from './objects.ts';
import { percentile, timed } from './report.ts';

const PLURAL = `${KIND.toLowerCase()}s`;
/** Within etcd's limits for one transaction. */
const BATCH = { tiny: 100, typical: 100, huge: 2 };
/** How many batches the API server may fall behind. */
const BATCHES_AHEAD = 20;
const TICK_MS = 10;
const ROUNDS = 3;

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** One long list takes up to twice as long as the next, by where the server stands in its cycle of garbage collection. */
const collectServerGarbage = (): Promise<unknown> => api('GET', '/debug/pprof/heap?gc=1');

/** Gives etcd's revision. */
async function etcd(method: string, body: object): Promise<string> {
  // Outside the lab this port could be somebody's own etcd.
  labDir();
  const response = await fetch(`http://127.0.0.1:2379/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  const result: any = await response.json();
  assert(response.ok, `etcd refused: ${result.message}`);
  return result.header.revision;
}

/** Calls `step` at a steady rate, with the range of indexes that have fallen due. */
export async function atRate(
  total: number,
  perSecond: number,
  step: (from: number, to: number) => unknown,
): Promise<void> {
  const start = performance.now();
  for (let done = 0; done < total; await sleep(TICK_MS)) {
    const due = Math.min(total, Math.floor(((performance.now() - start) * perSecond) / 1000));
    if (due > done) await step(done, due);
    done = due;
  }
}

export class Population {
  readonly group = groupOf(uniqueName('bench'));
  readonly kind = { apiVersion: `${this.group}/v1`, kind: KIND };
  readonly objects: Version[] = [];
  readonly #prefix = `/registry/${this.group}/${PLURAL}`;
  readonly #size: Size;
  #revision = '0';
  #streamed = 0;

  static async install(size: Size): Promise<Population> {
    const population = new Population(size);
    await installCrd(crdFor(population.group, KIND));
    onCleanup(() => population.clear());
    return population;
  }

  private constructor(size: Size) {
    this.#size = size;
  }

  /** The length of an object's JSON. */
  get objectBytes(): number {
    return JSON.stringify(storedObject(this.objects[0]!)).length;
  }

  async add(namespaces: string[], each: number): Promise<void> {
    const first = this.objects.length;
    const base = { apiVersion: this.kind.apiVersion, size: this.#size, generation: 1, observedGeneration: 1 };
    for (const namespace of namespaces) {
      for (let index = 0; index < each; index++)
        this.objects.push({ ...base, namespace, name: `application-${this.objects.length}` });
    }
    await this.#write(this.objects.slice(first));
    await this.served();
  }

  /** A change that nobody answers. */
  async change(object: Version): Promise<void> {
    object.generation++;
    await this.#write([object]);
  }

  async answer(object: Version): Promise<void> {
    object.observedGeneration = object.generation;
    await this.#write([object]);
  }

  /** Changes one object after another and answers each change, which makes two events. Returns once all are sent. */
  async stream(events: number, perSecond: number): Promise<void> {
    await atRate(events, perSecond, async (from, to) => {
      for (let index = from; index < to; index++) {
        const object = this.objects[Math.floor(this.#streamed / 2) % this.objects.length]!;
        await (this.#streamed++ % 2 === 0 ? this.change(object) : this.answer(object));
      }
    });
    await this.served();
  }

  /** Waits until the API server's cache, which feeds the watches, has caught up with etcd. */
  async served(): Promise<void> {
    const query = `resourceVersion=${this.#revision}&fieldSelector=metadata.name=none`;
    const path = `/apis/${this.kind.apiVersion}/namespaces/default/${PLURAL}?${query}`;
    await eventually(() => api('GET', path), { timeoutMs: 300_000 });
  }

  /** The median seconds that `measure` gives and that the server's list takes, over rounds in which they alternate. */
  async besideList(measure: () => Promise<number>, server?: string): Promise<{ ours: number; list: number }> {
    const [ours, lists]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      lists.push(await this.listSeconds(server));
      await collectServerGarbage();
      ours.push(await measure());
    }
    return { ours: percentile(ours, 0.5), list: percentile(lists, 0.5) };
  }

  /** How long the API server takes to send all of them from its cache, to a reader that does nothing else. */
  async listSeconds(server = '10.96.0.1'): Promise<number> {
    await collectServerGarbage();
    const [token] = readFileSync(join(labDir(), 'tokens.csv'), 'utf8').split(',');
    const options = {
      ca: readFileSync(join(labDir(), 'certs/apiserver.crt')),
      headers: { authorization: `Bearer ${token}` },
    };
    const url = `https://${server}/apis/${this.kind.apiVersion}/${PLURAL}?resourceVersion=0`;
    return timed(async () => {
      const [response] = await once(https.get(url, options), 'response');
      assert.equal(response.statusCode, 200);
      await finished(response.resume());
    });
  }

  async clear(): Promise<void> {
    // `0` is the character after the slash.
    await etcd('deleterange', { key: base64(`${this.#prefix}/`), range_end: base64(`${this.#prefix}0`) });
  }

  async #write(versions: Version[]): Promise<void> {
    const batch = BATCH[this.#size];
    for (let from = 0; from < versions.length; from += batch) {
      const success = versions.slice(from, from + batch).map((version) => {
        const key = `${this.#prefix}/${version.namespace}/${version.name}`;
        return { requestPut: { key: base64(key), value: base64(JSON.stringify(storedObject(version))) } };
      });
      this.#revision = await etcd('txn', { success });
      if (from > 0 && from % (batch * BATCHES_AHEAD) === 0) await this.served();
    }
  }
}
