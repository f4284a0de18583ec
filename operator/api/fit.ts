import type { TSchema } from 'typebox';
import { isRecord } from './field-path.ts';
import { keywordsOf } from './schema-parts.ts';

/** Cuts text and lists to the limits of their schema and drops empty text, so that the API server never refuses a report. */
export function fitToSchema<T>(schema: TSchema, value: T): T {
  const { maxLength, maxItems, items, properties } = keywordsOf(schema);
  if (typeof value === 'string') return value.slice(0, maxLength).toWellFormed() as T;
  if (Array.isArray(value) && items) {
    return value
      .filter((item) => item !== '')
      .slice(0, maxItems)
      .map((item: unknown) => fitToSchema(items, item)) as T;
  }
  if (!isRecord(value) || !properties) return value;
  const fields = Object.entries(value).flatMap(([key, field]) => {
    const part = properties[key];
    const dropped = !part || field === undefined || (field === '' && Boolean(part.minLength));
    return dropped ? [] : [[key, fitToSchema(part, field)]];
  });
  return Object.fromEntries(fields) as T;
}
