import * as Type from 'typebox';
import { toYaml } from '../../operator/platform/input/schema.ts';
import { fieldTable } from './reference.ts';
import { mapSchema, plain, portable, type Schema } from './schema.ts';
import { VALUE_SECTIONS, Values } from './values-schema.ts';

const SECTIONS = Object.entries(VALUE_SECTIONS).map(([title, fields]) => ({
  title,
  schema: plain(Type.Object(fields)),
}));

function commentedDefaults({ properties = {} }: Schema): string[] {
  return Object.entries(properties).map(([name, field]) => {
    const value =
      field.properties && name !== 'spec'
        ? `${name}:\n${commentedDefaults(field)
            .join('')
            .replace(/^(?=.)/gm, '  ')}`
        : toYaml({ [name]: field.default });
    return `# ${field.description}\n${value}`;
  });
}

export function valuesFile(): string {
  return SECTIONS.flatMap(({ schema }) => commentedDefaults(schema)).join('\n');
}

export function valuesSchema(): Schema {
  return portable(Values);
}

/** A group of values needs no mention in a values file, as each of its fields has a default. */
function withoutRequiredGroups(node: Schema): Schema {
  const isGroup = (name: string): boolean => name !== 'spec' && node.properties?.[name]?.properties !== undefined;
  return { ...node, required: node.required?.filter((name) => !isGroup(name)) };
}

export function valuesReference(): string {
  const sections = SECTIONS.map(
    ({ title, schema }) =>
      `## ${title}\n\n${fieldTable(mapSchema(schema, withoutRequiredGroups), ['policies[].spec', 'clusterPolicy.spec'])}\n`,
  );
  return `# Chart values

Helm refuses an unknown or mistyped value and names it. [Security](security.md) explains the rights that these values
grant, and [Install, upgrade, uninstall](lifecycle.md) what each Helm command does.

\`\`\`yaml
image: {repository: registry.example.com/watchpolicy}
managedNamespaces: [shop]
policies:
  - name: orders
    namespace: shop
    spec:
      target: {name: order-controller}
      kinds:
        - {apiVersion: shop.example.com/v1, kind: Order, timeouts: {reconcile: 5m}}
rbac:
  kinds:
    - {apiGroup: billing.example.com, resources: [invoices]}
\`\`\`

${sections.join('\n')}`;
}
