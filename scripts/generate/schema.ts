import type { TSchema } from 'typebox';

/** The parts of JSON Schema that the generators read. */
export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  additionalProperties?: Schema | boolean;
  propertyNames?: Schema;
  'x-kubernetes-validations'?: { rule: string; message: string }[];
}

/** Without TypeBox's symbols. */
export function plain(schema: TSchema): Schema {
  return JSON.parse(JSON.stringify(schema)) as Schema;
}

/** Applies `change` to every node, leaves first. */
export function mapSchema(schema: Schema, change: (node: Schema) => Schema): Schema {
  const node = { ...schema };
  if (node.items) node.items = mapSchema(node.items, change);
  if (typeof node.additionalProperties === 'object') {
    node.additionalProperties = mapSchema(node.additionalProperties, change);
  }
  if (node.properties) {
    const fields = Object.entries(node.properties).map(([name, field]) => [name, mapSchema(field, change)] as const);
    node.properties = Object.fromEntries(fields);
  }
  return change(node);
}

/** Standard JSON Schema, for editors and Helm. */
export function portable(schema: TSchema): Schema {
  const withoutExtensions = (node: Schema): Schema =>
    Object.fromEntries(Object.entries(node).filter(([keyword]) => !keyword.startsWith('x-kubernetes-')));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    ...mapSchema(plain(schema), withoutExtensions),
  } as Schema;
}
