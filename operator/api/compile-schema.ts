// The build compiles the schemas of the offline commands ahead of time, and wraps this module to hand those out.
import type { TSchema } from 'typebox';
import { _, Ajv, type CodeOptions, type ValidateFunction } from 'ajv';
import { brokenRules, RULES } from './schema-rules.ts';

export function createAjv(code: CodeOptions): Ajv {
  // A test checks the schemas themselves.
  const unchecked = { strict: false, validateSchema: false, meta: false, validateFormats: false };
  return new Ajv({ allErrors: true, verbose: true, ...unchecked, code }).addKeyword({
    keyword: RULES,
    error: { message: ({ params }) => _`${params['message']}` },
    code(context) {
      const { gen, schemaValue, data } = context;
      const check = gen.scopeValue('func', { ref: brokenRules, code: _`brokenRules` });
      gen.forOf('message', _`${check}(${schemaValue}, ${data})`, (message) => context.error(false, { message }));
    },
  });
}

let ajv: Ajv | undefined;

export function compileSchema(schema: TSchema): ValidateFunction {
  ajv ??= createAjv({ optimize: false });
  return ajv.compile(schema);
}
