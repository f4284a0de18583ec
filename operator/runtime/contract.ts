export interface Clock {
  /** Monotonic milliseconds. Every deadline uses this, so a clock jump accuses nobody. */
  now(): number;
  /** Milliseconds since the epoch, for what is stored or shown. */
  wall(): number;
}
