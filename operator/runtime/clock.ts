import type { Clock } from './contract.ts';

export const systemClock: Clock = {
  now: () => performance.now(),
  wall: () => Date.now(),
};
