import { execFile } from 'node:child_process';
import path from 'node:path';

export const repoRoot = path.resolve(import.meta.dirname, '../..');
export const toolsDir = path.join(repoRoot, '.tools');

export interface RunOptions {
  input?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs a program and reports how it ended; rejects only if it could not run. */
export function attempt(program: string, args: string[], options: RunOptions = {}): Promise<Outcome> {
  const settings = { cwd: options.cwd ?? repoRoot, env: { ...process.env, ...options.env }, maxBuffer: 2 ** 29 };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      if (typeof code === 'number') resolve({ code, stdout, stderr });
      else reject(error);
    });
    // A program that exits without reading its input is judged by its exit code.
    child.stdin?.on('error', () => {}).end(options.input);
  });
}

/** Runs a program and returns its output; a failure rejects with its standard error. */
export async function run(program: string, args: string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await attempt(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stderr || stdout}`);
  return stdout;
}

/** The lab's state folder. Refusing to go on without it keeps tests away from anyone's real cluster. */
export function labDir(): string {
  const dir = process.env['LAB'];
  if (!dir) throw new Error('This runs only inside the lab: put `test/lab/lab run` or `test/lab/lab exec` before it');
  return dir;
}
