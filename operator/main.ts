import { basename } from 'node:path';
import { CommanderError } from 'commander';
import { createProgram } from './cli/program.ts';
import { EXIT, CheckFailed } from './commands/exit.ts';

/** Prints an error as one message, with its stack only on request, and gives the exit code. */
function report(error: unknown, withStack = Boolean(process.env['WATCHPOLICY_DEBUG'])): number {
  // Commander has already printed its own message, the help or the version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.trouble;
  if (withStack) console.error(error);
  else console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  return error instanceof CheckFailed ? EXIT.findings : EXIT.trouble;
}

// A reader such as `head` may close the pipe before we have finished.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? process.exitCode : report(error));
});
// This is a bug, and only its stack can place it.
process.on('uncaughtException', (error) => process.exit(report(error, true)));

const asPlugin = basename(process.argv[1] ?? '').startsWith('kubectl-');
createProgram(asPlugin ? 'kubectl watchpolicy' : 'watchpolicy')
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = report(error);
  });
