const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const TERM = /(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h)/g;
const GO_DURATION = new RegExp(`^(?:${TERM.source})+$`);

/** What a policy may hold. Five digits a term keep the sum within Go's range. */
export const DURATION_PATTERN = '^([0-9]{1,5}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$';

/** Milliseconds of a Go duration, or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  if (!GO_DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(TERM)) total += Number(amount) * (UNIT_MS[unit ?? ''] ?? 0);
  return Math.round(total);
}

/** Milliseconds of a duration that validation has already accepted. */
export function millis(text: string): number;
export function millis(text: string | undefined): number | undefined;
export function millis(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const value = parseDuration(text);
  if (value === undefined) throw new Error(`${JSON.stringify(text)} is not a duration such as 90s or 1h30m`);
  return value;
}

/** The shortest Go spelling: 90000 gives 1m30s. */
export function formatDuration(ms: number): string {
  const whole = Math.round(ms);
  const hours = Math.floor(whole / 3_600_000);
  const minutes = Math.floor(whole / 60_000) % 60;
  const seconds = (whole % 60_000) / 1000;
  return `${hours ? `${hours}h` : ''}${minutes ? `${minutes}m` : ''}${seconds ? `${seconds}s` : ''}` || '0s';
}
