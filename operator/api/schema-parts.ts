// Imported by name, `Type` brings the whole library into the bundle.
import * as Type from 'typebox';
import type {
  TArrayOptions,
  TObjectOptions,
  TSchemaOptions,
  TArray,
  TInteger,
  TObject,
  TOptional,
  TProperties,
  TSchema,
  TString,
  TUnsafe,
} from 'typebox';
import { DURATION_PATTERN } from './duration.ts';
import { FIELD_PATH_PATTERN } from './field-path.ts';

export const FLAG_NAME = '^--?[A-Za-z0-9][A-Za-z0-9._-]*$';
export const ENV_NAME = '^[A-Za-z_][A-Za-z0-9_]*$';

/** The keywords of a schema that we read back. TypeBox's own types leave them out. */
export interface Keywords {
  description?: string;
  default?: unknown;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
  items?: Keywords;
  properties?: Record<string, Keywords>;
}

export function keywordsOf(schema: TSchema | undefined): Keywords {
  return schema ?? {};
}

export function optional<T extends TSchema>(schema: T): TOptional<T> {
  return Type.Optional(schema) as unknown as TOptional<T>;
}

export function record<T extends TProperties>(description: string, fields: T, options?: TObjectOptions): TObject<T> {
  return Type.Object(fields, { description, additionalProperties: false, ...options });
}

type Optionals<T extends TProperties> = { [Key in keyof T]: TOptional<T[Key]> };

export function optionals<T extends TProperties>(fields: T): Optionals<T> {
  return Object.fromEntries(Object.entries(fields).map(([key, schema]) => [key, optional(schema)])) as Optionals<T>;
}

/** A record in which every field is optional. */
export function partial<T extends TProperties>(
  description: string,
  fields: T,
  options?: TObjectOptions,
): TObject<Optionals<T>> {
  return record(description, optionals(fields), options);
}

export function list<T extends TSchema>(
  description: string,
  item: T,
  maxItems: number,
  options?: TArrayOptions,
): TArray<T> {
  return Type.Array(item, { description, maxItems, ...options });
}

export function text(description: string, maxLength = 253, options?: TSchemaOptions): TString {
  return Type.String({ description, minLength: 1, maxLength, ...options });
}

export function integer(description: string, minimum: number, maximum: number, options?: TSchemaOptions): TInteger {
  return Type.Integer({ description, minimum, maximum, ...options });
}

export function choice<const T extends string>(
  description: string,
  values: readonly T[],
  options?: TSchemaOptions,
): TUnsafe<T> {
  return Type.Unsafe<T>({ type: 'string', description, enum: values, ...options });
}

export function textMap(description: string, options?: TSchemaOptions): TUnsafe<Record<string, string>> {
  const value = { type: 'string', maxLength: 1024 };
  return Type.Unsafe({ type: 'object', description, maxProperties: 32, additionalProperties: value, ...options });
}

/** A CEL rule. The API server and `checkPolicy` both evaluate it. */
export function rule(expression: string, message: string): TSchemaOptions {
  return { 'x-kubernetes-validations': [{ rule: expression, message }] };
}

export function duration(description: string, options?: TSchemaOptions): TString {
  return text(description, 48, {
    pattern: DURATION_PATTERN,
    ...rule("duration(self) >= duration('1s')", 'must be a duration of at least 1s, such as 90s or 1h30m'),
    ...options,
  });
}

export function objectName(description: string): TString {
  return text(description, 253, { pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$' });
}

export function dnsLabel(description: string): TString {
  return text(description, 63, { pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$' });
}

export function qualifiedKey(description: string): TString {
  return text(description, 317, { pattern: '^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$' });
}

export function fieldPath(description: string): TString {
  return text(description, 256, { pattern: FIELD_PATH_PATTERN });
}

export function expression(description: string): TString {
  return text(description, 1024);
}

export function timestamp(description: string): TString {
  return Type.String({ description, format: 'date-time' });
}

export const flag = text('The flag, with its dashes.', 128, { pattern: FLAG_NAME });
export const variable = text('The environment variable.', 128, { pattern: ENV_NAME });

export const kindReference = {
  apiVersion: text('Group and version, such as cert-manager.io/v1.', 317, {
    pattern: '^([a-z0-9][-a-z0-9.]*/)?[a-z][a-z0-9]*$',
  }),
  kind: text('The kind, such as Certificate.', 63, { pattern: '^[A-Z][A-Za-z0-9]*$' }),
};
