// A controller that loops in the ways that real ones do. Each object's spec.fault picks the way.
import { randomUUID } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, follow, ownNamespace } from '../puppet/client.ts';

export interface LooperSpec {
  /** Copied into the status, to show that a change is answered. */
  value?: string;
  /**
   * `None` (the default) is a correct controller: it loops only if the CRD prunes a field that it writes.
   * `Timestamp` and `Message` rewrite that part of the condition on every pass, and `Progress` counts.
   * `Poll` refreshes status.lastActiveTime on a timer, and `Spin` requeues without writing.
   */
  fault?: 'None' | 'Timestamp' | 'Message' | 'Progress' | 'Poll' | 'Spin';
  /** The time that a reconcile takes. Default: none. */
  delayMs?: number;
}

const { GROUP = '', WEBHOOK, PAUSE_ANNOTATION = '' } = process.env;
const collection = `/apis/${GROUP}/v1/namespaces/${ownNamespace}/brokers`;
const brokers = new Map<string, any>();
const queued = new Set<string>();
const running = new Set<string>();
const totals = { reconciles: 0, failures: 0 };

function desiredStatus({ metadata, spec, status }: any): object {
  const { fault, value = '' }: LooperSpec = spec;
  return {
    value,
    observedGeneration: metadata.generation,
    registeredNodeIds: [0, 1, 2],
    message: fault === 'Message' ? `upstream refused request ${randomUUID()}` : 'running',
    count: fault === 'Progress' ? (status?.count ?? 0) + 1 : 0,
    lastActiveTime: fault === 'Poll' ? new Date().toISOString() : metadata.creationTimestamp,
  };
}

/** Like the real ones, it leaves lastTransitionTime out of the comparison and then writes a new one. */
async function reconcile(broker: any): Promise<void> {
  const { message, ...wanted } = desiredStatus(broker) as Record<string, unknown>;
  const { conditions, ...found } = broker.status ?? {};
  const differs = Object.keys(wanted).some((key) => JSON.stringify(wanted[key]) !== JSON.stringify(found[key]));
  if (!differs && conditions?.[0].message === message && broker.spec.fault !== 'Timestamp') return;

  const ready = { type: 'Ready', status: 'True', reason: 'Reconciled', message, lastTransitionTime: new Date() };
  const path = `${collection}/${broker.metadata.name}/status?fieldManager=looper`;
  await call('PATCH', path, { status: { ...wanted, conditions: [ready] } });
}

async function work(name: string): Promise<void> {
  running.add(name);
  while (queued.delete(name)) {
    const { delayMs }: LooperSpec = brokers.get(name)?.spec ?? {};
    if (delayMs) await sleep(delayMs);
    const broker = brokers.get(name);
    if (!broker || broker.metadata.annotations?.[PAUSE_ANNOTATION] === 'true') continue;
    totals.reconciles += 1;
    await reconcile(broker).catch((error: Error) => {
      totals.failures += 1;
      console.error(`Reconcile of ${name} failed: ${error.message}`);
    });
    if (['Poll', 'Spin'].includes(broker.spec.fault)) queued.add(name);
  }
  running.delete(name);
}

void follow({ kind: 'Broker', path: collection }, (type, broker) => {
  const { name } = broker.metadata;
  if (type === 'DELETED') return void brokers.delete(name);
  brokers.set(name, broker);
  queued.add(name);
  if (!running.has(name)) void work(name);
});

// It takes its webhook configuration to be its own alone, and strips what others add.
if (WEBHOOK) {
  const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
  void follow({ kind: 'MutatingWebhookConfiguration', path, selector: `looper=${WEBHOOK}` }, (_type, object: any) => {
    if (!object.webhooks[0].namespaceSelector.matchExpressions) return;
    const webhooks = [{ ...object.webhooks[0], namespaceSelector: {} }];
    call('PATCH', `${path}/${WEBHOOK}?fieldManager=looper`, { webhooks }).catch(console.error);
  });
}

// Logs the API server's warnings, as client-go does.
const warned = new Set<string>();
subscribe('http.client.response.finish', ({ response }: any) => {
  const { warning } = response.headers;
  if (warning && !warned.has(warning)) console.error(`Warning: ${warning}`);
  warned.add(warning);
});

createServer((_request, response) => {
  response.end(
    `controller_runtime_reconcile_total{controller="broker",result="success"} ${totals.reconciles}\n` +
      `controller_runtime_reconcile_errors_total{controller="broker"} ${totals.failures}\n`,
  );
}).listen(8080);
process.on('SIGTERM', () => process.exit(0));
