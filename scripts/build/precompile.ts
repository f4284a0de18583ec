// Does at build time what every command would otherwise do as it starts.
import type { TSchema } from 'typebox';
import standalone from 'ajv/dist/standalone/index.js';
import type { Plugin } from 'esbuild';
import { createAjv } from '../../operator/api/compile-schema.ts';
import { keywordsOf } from '../../operator/api/schema-parts.ts';
import { bundledProfiles } from '../../operator/platform/profiles/bundled.ts';

function withoutDescriptions(schema: TSchema): object {
  const isDescription = (key: string, value: unknown): boolean => key === 'description' && typeof value === 'string';
  return JSON.parse(JSON.stringify(schema, (key, value) => (isDescription(key, value) ? undefined : value)));
}

function validatorCode(schema: TSchema): string {
  const ajv = createAjv({ source: true });
  const code = standalone.default(ajv, ajv.compile(withoutDescriptions(schema)));
  return `() => { const module = {}; ${code}; return module.exports; }`;
}

/** A schema is known by its description. Any other is compiled when it is needed, and only then is Ajv loaded. */
function validators(schemas: TSchema[]): string {
  const entries = schemas.map(
    (schema) => `[${JSON.stringify(keywordsOf(schema).description)}, ${validatorCode(schema)}]`,
  );
  return `
    import { brokenRules } from './schema-rules.ts';
    const precompiled = new Map([${entries.join(',')}]);
    const ready = new Map();
    export function compileSchema(schema) {
      const make = precompiled.get(schema.description);
      if (!make) return require('./compile-schema.ts?unwrapped').compileSchema(schema);
      return ready.getOrInsertComputed(schema, make);
    }`;
}

export function precompile(schemas: TSchema[]): Plugin {
  return {
    name: 'precompile',
    setup(build): void {
      build.onLoad({ filter: /operator[\\/]api[\\/]compile-schema\.ts$/ }, ({ suffix }) =>
        suffix ? undefined : { contents: validators(schemas) },
      );
      build.onLoad({ filter: /operator[\\/]platform[\\/]profiles[\\/]bundled\.ts$/ }, () => ({
        contents: `export const bundledProfiles = () => JSON.parse(${JSON.stringify(JSON.stringify(bundledProfiles()))});`,
      }));
    },
  };
}
