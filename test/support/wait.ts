import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  timeoutMs?: number;
  intervalMs?: number;
}

/** Retries until `check` neither throws nor returns false, and gives its value. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  options: WaitOptions = {},
): Promise<Exclude<T, false>> {
  const { timeoutMs = 60_000, intervalMs = 250 } = options;
  const deadline = Date.now() + timeoutMs;
  // Made here so that its stack shows the caller.
  const stillFalse = new Error(`Still false after ${timeoutMs} ms: ${check.toString()}`);
  for (;;) {
    const isLastTry = Date.now() >= deadline;
    try {
      const value = await check();
      if (value !== false) return value as Exclude<T, false>;
      if (isLastTry) throw stillFalse;
    } catch (error) {
      if (isLastTry) throw error;
    }
    await sleep(intervalMs);
  }
}

/** Retries until `attempt` fails with this text. Vitest's `rejects` would hold an earlier try against the test. */
export function untilRefused(
  attempt: () => Promise<unknown>,
  text: string | RegExp,
  options?: WaitOptions,
): Promise<void> {
  const matches = ({ message }: Error): boolean =>
    typeof text === 'string' ? message.includes(text) : text.test(message);
  return eventually(() => assert.rejects(attempt, matches), options);
}

/** Fails as soon as `check` throws or returns false within the period. */
export async function consistently(check: () => unknown, periodMs: number, intervalMs = 250): Promise<void> {
  const start = Date.now();
  for (;;) {
    const elapsed = Date.now() - start;
    if ((await check()) === false) throw new Error(`False after ${elapsed} ms: ${check.toString()}`);
    if (elapsed >= periodMs) return;
    await sleep(intervalMs);
  }
}
