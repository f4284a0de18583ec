// npm's `prepare` step: builds dist/ for `npm pack` and for an install from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

/**
 * To prepare a git URL, npm runs `npm install` in a temporary clone. Under `--global` that inner
 * run inherits the flag: it installs no build tools, and puts a link to the clone where the
 * package belongs, which dangles once the clone is gone.
 */
function repairGlobalGitInstall(): void {
  const { npm_config_global: global, npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: inClone } = process.env;
  if (global !== 'true' || !prefix || !inClone) return;
  if (!existsSync('node_modules')) {
    execFileSync('npm', ['ci', '--global=false', '--include=dev', '--ignore-scripts'], { stdio: 'inherit' });
  }
  const destination = join(prefix, 'lib/node_modules/watchpolicy');
  if (lstatSync(destination, { throwIfNoEntry: false })?.isSymbolicLink()) {
    unlinkSync(destination);
    mkdirSync(destination);
  }
}

repairGlobalGitInstall();
await import('./build.ts');
