// Bundles the CLI and the operator into one folder (default dist/) that needs nothing but Node.
import { chmod, cp, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { PolicyDocument } from '../operator/api/validate.ts';
import { TunedParts } from '../operator/commands/manifests/template.ts';
import { TuningRecord } from '../operator/podspec/record.ts';
import { offlineOnly, saveCompiledCode } from './build/offline.ts';
import { precompile } from './build/precompile.ts';
import { requireBuiltins } from './build/require-builtins.ts';
import { trimClientNode } from './build/trim-client-node.ts';

const root = resolve(import.meta.dirname, '..');
const out = resolve(process.argv[2] ?? join(root, 'dist'));

const common: BuildOptions = {
  absWorkingDir: root,
  entryPoints: ['operator/main.ts'],
  bundle: true,
  platform: 'node',
  target: 'node26',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'linked',
  logLevel: 'warning',
};

await rm(out, { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    outdir: out,
    outExtension: { '.js': '.mjs' },
    chunkNames: '[name]-[hash]',
    // Each command loads only its own chunks.
    splitting: true,
    format: 'esm',
    plugins: [precompile([]), requireBuiltins, trimClientNode],
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  }),
  build({
    ...common,
    outfile: join(out, 'offline.cjs'),
    format: 'cjs',
    minifyIdentifiers: true,
    plugins: [precompile([PolicyDocument, TunedParts, TuningRecord]), offlineOnly],
  }),
]);
await build({
  entryPoints: [join(root, 'scripts/build/launcher.cts')],
  outfile: join(out, 'watchpolicy'),
  target: 'node18',
});
await chmod(join(out, 'watchpolicy'), 0o755);
await writeFile(join(out, 'package.json'), '{ "type": "commonjs" }\n');
await cp(join(root, 'crds'), join(out, 'crds'), { recursive: true });
saveCompiledCode(out);
