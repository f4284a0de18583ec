import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { defineConfig, type OxlintOverride } from 'oxlint';

/** A layer imports only from itself and from those before it. */
const PURE_LAYERS = ['api', 'model', 'podspec', 'profiles'];
const LAYERS = [...PURE_LAYERS, 'platform', 'target', 'duties', 'controller', 'commands', 'cli'];
const PURE_LIBRARIES = [
  '@kubernetes/client-node',
  '@marcbachmann/cel-js',
  'typebox',
  'ajv',
  'ajv/**',
  'semver/**',
  'node:crypto',
  'node:util',
  'node:zlib',
];

function before(layer: string): string[] {
  return LAYERS.slice(0, LAYERS.indexOf(layer));
}

/** A folder below operator/, and every folder in it. */
function foldersIn(folder: string): string[] {
  const entries = readdirSync(`${import.meta.dirname}/operator/${folder}`, { withFileTypes: true });
  return [
    folder,
    ...entries.filter((entry) => entry.isDirectory()).flatMap(({ name }) => foldersIn(`${folder}/${name}`)),
  ];
}

/** Files below `root` may import from there and from the `allowed` folders, and from nowhere else in operator/. */
function allow(root: string, allowed: string[], { pure = false } = {}): OxlintOverride[] {
  return foldersIn(root).map((folder) => {
    const outOfRoot = '../'.repeat(folder.split('/').length - root.split('/').length + 1);
    const paths = allowed.map((other) => posix.relative(folder, other));
    const group = [`${outOfRoot}**`, ...paths.flatMap((path) => [`!${path}`, `!${path}/**`])];
    // One list, in which the last match wins: oxlint lets an exception in one list override another.
    const libraries = pure ? ['**', '!./**', '!../**', ...PURE_LIBRARIES.map((name) => `!${name}`)] : [];
    const message = `${root}/ may import only from ${allowed.join(', ') || 'itself'}${pure ? ', and does no I/O' : ''}.`;
    return {
      files: [`operator/${folder}/*.ts`],
      rules: {
        'no-restricted-imports': ['error', { patterns: [{ group: [...libraries, ...group], message }] }],
        ...(pure && {
          'no-restricted-globals': ['error', 'process', 'fetch', 'console', 'performance', 'setTimeout', 'setInterval'],
          'no-restricted-properties': ['error', { object: 'Date', property: 'now' }],
        }),
      },
    };
  });
}

const duties = foldersIn('duties').filter((folder) => folder.split('/').length === 2);
const rules = duties.map((duty) => `${duty}/rules`);

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', '.tools'],
  rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error' },
  overrides: [
    {
      files: ['operator/**', 'scripts/**'],
      rules: {
        'typescript/no-explicit-any': 'error',
        'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
      },
    },
    ...LAYERS.flatMap((layer) => allow(layer, before(layer), { pure: PURE_LAYERS.includes(layer) })),
    // Duties never import each other, and their rules do no I/O.
    ...duties.flatMap((duty) => allow(duty, [...before('duties'), 'duties/duty.ts'])),
    ...rules.flatMap((folder) => allow(folder, PURE_LAYERS, { pure: true })),
    ...allow('cli', [...before('duties'), 'controller', 'commands', '../package.json']),
    // A command reaches a duty only through its rules.
    ...allow('commands', [...before('duties'), ...rules]),
  ],
});
