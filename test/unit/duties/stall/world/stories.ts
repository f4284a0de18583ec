// What the stories in evidence/ share.
import { ECHO, PROBES, SECOND, TIMEOUT, World } from './world.ts';

export const LONG = 10 * TIMEOUT;
export const FINALIZER = { finalizers: ['example.com/in-use'] };
export const HEARTBEAT = {
  beats: true,
  timerMs: 20 * SECOND,
  rule: { progress: { heartbeat: { path: 'status.beat', maxAge: '1m' } } },
};
export const OWN_TIMEOUT = { progress: { signal: 'ObservedGeneration', objectTimeout: ['spec.timeout'] } };
export const ECHOING = { echoes: true, rule: { ...PROBES, progress: ECHO } };
export const deaf = (world: World) => world.break({ deaf: true });
