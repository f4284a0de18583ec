export interface Narrator {
  /** What happens next. */
  step(text: string): void;
  /** What was measured. */
  result(text: string): void;
}

/** One story of the demo. It throws if any step goes otherwise than it says, so it serves as a test too. */
export interface Scene {
  title: string;
  /** The chart's `rbac.kinds` that the scene's policy needs. */
  kinds(namespace: string): object[];
  /** Runs in an empty namespace that an installed operator manages. */
  play(namespace: string, narrator: Narrator): Promise<void>;
}

/** Starts a stopwatch, whose reading is text such as "1.2 s". */
export function stopwatch(): () => string {
  const start = performance.now();
  return () => `${((performance.now() - start) / 1000).toFixed(1)} s`;
}
