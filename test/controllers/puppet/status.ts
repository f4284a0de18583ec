import { createHash } from 'node:crypto';
import type { Condition, Resource } from './client.ts';
import type { Signal } from './settings.ts';

type Status = NonNullable<Resource['status']>;

/** Keeps the old transition time while the state holds, so that an idle puppet writes nothing. */
export function readyCondition(object: Resource, ready: boolean, reason: string, message: string): Condition {
  const status = ready ? 'True' : 'False';
  const old = object.status?.conditions?.find((condition) => condition.type === 'Ready' && condition.status === status);
  return {
    type: 'Ready',
    status,
    reason,
    message,
    lastTransitionTime: old?.lastTransitionTime ?? new Date().toISOString(),
  };
}

function parent(name: string, observedGeneration: number): object {
  return { parentRef: { name }, conditions: [{ type: 'Accepted', status: 'True', observedGeneration }] };
}

/** The status fields that answer the object's present spec. */
export function answerTo(object: Resource, signal: Signal): Status {
  const { generation } = object.metadata;
  const { value, ping, fail } = object.spec ?? {};
  if (fail) return { conditions: [readyCondition(object, false, 'Failed', `cannot apply ${value}`)] };

  const ready = readyCondition(object, true, 'Applied', 'applied');
  const copied = { ...(value !== undefined && { value }), ...(ping !== undefined && { echo: ping }) };
  const hash = `h${createHash('sha256').update(String(generation)).digest('hex').slice(0, 9)}`;
  const answers: Record<Signal, Status> = {
    generation: { ...copied, observedGeneration: generation, conditions: [ready] },
    string: { ...copied, observedGeneration: String(generation) },
    hash: { ...copied, observedGeneration: hash },
    conditions: { ...copied, conditions: [{ ...ready, observedGeneration: generation }] },
    nested: { ...copied, parents: [parent('gone', 1), parent('current', generation)] },
    status: copied,
    lastHandled: {},
    none: {},
  };
  return answers[signal];
}
