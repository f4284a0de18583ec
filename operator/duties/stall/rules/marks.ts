// Marks are 32-bit numbers that change when a value does. Every object needs a dozen, and a call to zlib
// costs more than hashing a short value here.
import { crc32 } from 'node:zlib';

const TIME_STAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+/g;

function mix(mark: number, code: number): number {
  const product = Math.imul(mark ^ code, 0x5b_d1_e9_95);
  return product ^ (product >>> 15);
}

function mixText(mark: number, text: string): number {
  for (let index = 0; index < text.length; index++) mark = mix(mark, text.charCodeAt(index));
  return mix(mark, -1);
}

function mixValue(mark: number, value: unknown, timeless: boolean): number {
  if (typeof value === 'string')
    return mixText(mark, timeless && value.includes('T') ? value.replace(TIME_STAMP, '') : value);
  if (typeof value !== 'object' || value === null) return mixText(mix(mark, -2), String(value));
  mark = mix(mark, Array.isArray(value) ? -3 : -4);
  if (Array.isArray(value)) for (const item of value) mark = mixValue(mark, item, timeless);
  else {
    for (const key in value) {
      const inner = (value as Record<string, unknown>)[key];
      if (inner !== undefined) mark = mixValue(mixValue(mark, key, timeless), inner, timeless);
    }
  }
  return mix(mark, -5);
}

/** Of a JSON value, or of a sequence if `before` is the mark of what precedes it. */
export function markOf(value: unknown, before = 1): number {
  return mixValue(before, value, false);
}

/** The same, without the time stamps in its strings. */
export function timelessMarkOf(value: unknown): number {
  return mixValue(1, value, true);
}

/** Ledgers store these, so they must never change. */
export function markOfUid(uid: string): number {
  return crc32(JSON.stringify(uid) ?? '') | 0;
}
