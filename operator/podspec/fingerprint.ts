import { hash } from 'node:crypto';
import { isRecord } from '../api/field-path.ts';
import { compareText } from '../api/order.ts';

/** Equal for equal data, whatever the order of its keys. */
export function fingerprint(data: unknown): string {
  return hash('sha256', JSON.stringify(data, withSortedKeys)).slice(0, 16);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b))) : value;
}
