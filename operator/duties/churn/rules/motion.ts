// Tells from two values of one field whether the step between them can be progress.

/** `Noise` is a message, an ID or a count of attempts: new each time, and no nearer to an end. */
export type Motion = 'Clock' | 'Order' | 'Noise' | 'Value';

/** A longer text is compared as it is, which bounds the work for each write. */
const MAX_TEXT = 4096;
const TIME = new RegExp(
  [
    /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]{0,10}(?: ?(?:Z|[+-]\d\d:?\d\d))?(?: [A-Z]{3,4})?(?: m=\+[\d.]{1,24})?/,
    /(?:\d\d? [A-Z][a-z]{2} \d{4} |[A-Z][a-z]{2} [ \d]?\d )?\b\d\d:\d\d:\d\d[\d.]{0,10}/,
    // Seconds since the epoch, between 2017 and 2039, or a finer unit.
    /\b(?:1[5-9]|2[01])\d{8}(?:(?:\d{3}){1,3}|\.\d{1,9})?\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
/** A lone `500m` is more often a quantity, so a duration must end in seconds or have two units. */
const DURATION = /\b(?:\d{1,6}[dhm]){0,3}(?:[\d.]{1,20} ?(?:[mµun]?s|seconds?|minutes?)|\d{1,6}[dh]\d{1,2}[hm])\b/g;
const ID = /\b(?=[a-f-]{0,64}\d)(?=[\d-]{0,64}[a-f])[\da-f][\da-f-]{7,127}\b/gi;
const ELAPSED_FIELD = /(seconds|millis|uptime|duration|elapsed|latency|[a-z](Ms|Age|Secs?)|\.age)$/;
const MESSAGE_FIELD = /(message|error|reason|details?)s?(\[\*\])?$/i;
const ATTEMPT_FIELD =
  /((retry|retries|attempts?|failures?|errors?|reconciles?)(count)?|resourceVersion|requestId|nonce)$/i;

export function withoutTimes(text: string): string {
  return text.length > MAX_TEXT ? text : text.replace(TIME, '@');
}

export function motionOf(path: string, before: unknown, after: unknown): Motion {
  const noisy = MESSAGE_FIELD.test(path) || ATTEMPT_FIELD.test(path);
  if (!isShortScalar(before) || !isShortScalar(after)) return noisy ? 'Noise' : 'Value';
  const sameAfter = (mask: (text: string) => string): boolean => mask(String(before)) === mask(String(after));
  if (sameAfter(sortedWords)) return 'Order';
  if (noisy) return 'Noise';
  if (sameAfter((text) => withoutTimes(text).replace(DURATION, '@'))) return 'Clock';
  if (ELAPSED_FIELD.test(path) || ELAPSED_FIELD.test(path.toLowerCase())) return 'Clock';
  return sameAfter((text) => withoutTimes(text).replace(ID, '@')) ? 'Noise' : 'Value';
}

function sortedWords(text: string): string {
  const words = text.split(/[\s,;[\]()]+/);
  return words.sort().join();
}

function isShortScalar(value: unknown): boolean {
  return typeof value === 'number' || (typeof value === 'string' && value.length <= MAX_TEXT);
}
