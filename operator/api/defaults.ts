import type { TSchema } from 'typebox';
import { isRecord } from './field-path.ts';
import { keywordsOf } from './schema-parts.ts';

/** The value as the API server would store it: with its schema's defaults, and without undefined fields. */
export function withDefaults(schema: TSchema | undefined, value: unknown): unknown {
  const { items, properties = {} } = keywordsOf(schema);
  if (Array.isArray(value)) return value.map((item) => withDefaults(items, item));
  if (!isRecord(value)) return value;
  const fields = [...new Set([...Object.keys(value), ...Object.keys(properties)])].map((key) => [
    key,
    withDefaults(properties[key], value[key] ?? properties[key]?.default),
  ]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}
