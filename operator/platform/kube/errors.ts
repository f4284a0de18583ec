export interface StatusDetails {
  name?: string;
  group?: string;
  kind?: string;
  retryAfterSeconds?: number;
  causes?: { reason?: string; message?: string; field?: string }[];
}

export interface Status {
  code: number;
  reason?: string;
  message?: string;
  details?: StatusDetails;
}

const LONGEST_RETRY_AFTER_MS = 60_000;

/** A refusal by the API server. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  readonly reason: string;
  readonly details: StatusDetails | undefined;

  constructor({ code, reason = '', message, details }: Status) {
    super(message || `the API server answered ${code} ${reason}`.trim());
    this.code = code;
    this.reason = reason;
    this.details = details;
  }
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

export function errorMessage(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(errorMessage).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** How long the server asked us to stay away; 0 if it did not. */
export function retryAfterMs(error: unknown): number {
  const seconds = error instanceof ApiError ? (error.details?.retryAfterSeconds ?? 0) : 0;
  return Math.min(seconds * 1000, LONGEST_RETRY_AFTER_MS);
}

/** For `catch`: these refusals give undefined, and any other error is thrown on. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

/** The result, or undefined if the server answered 404. */
export function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch(ignoring(404));
}

/** Runs a read and its write again while the server answers with one of `codes`, at most `attempts` times in all. */
export async function retrying<T>(codes: number[], attempts: number, work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!hasCode(error, ...codes) || attempt === attempts) throw error;
    }
  }
}
