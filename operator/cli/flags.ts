import { InvalidArgumentError, Option, type Command } from 'commander';
import { millis, parseDuration } from '../api/duration.ts';

const LONGEST_MS = millis('24h');

export function withNamespaceFlag(command: Command, description: string): Command {
  return command.option('-n, --namespace <name>', description, afterEquals);
}

export function withProfilesFlag(command: Command): Command {
  return command.option('--profiles-dir <dir>', 'a folder of your own profiles, added to the built-in ones');
}

/** Parses a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function commaList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

/** A flag whose value is a Go duration, parsed to milliseconds. */
export function durationOption(flags: string, description: string, fallback?: string): Option {
  return new Option(flags, description).default(millis(fallback), fallback).argParser((text) => {
    const ms = parseDuration(text);
    if (ms !== undefined && ms >= 1000 && ms <= LONGEST_MS) return ms;
    throw new InvalidArgumentError('Give a duration from 1s to 24h, such as 30s or 2m.');
  });
}

/** Adds `--context` and `--kubeconfig`. */
export function withConnectionFlags(command: Command): Command {
  return command
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--kubeconfig <file>', 'the kubeconfig file (default: $KUBECONFIG or ~/.kube/config)');
}

/** Adds `-n`, `-A`, `--context` and `--kubeconfig`. As in kubectl, `-A` wins over `-n`. */
export function withClusterFlags(command: Command, { allNamespaces = true } = {}): Command {
  withNamespaceFlag(command, 'the namespace to look in');
  if (allNamespaces) command.option('-A, --all-namespaces', 'look in every namespace');
  return withConnectionFlags(command);
}

export function withAllContextsFlag(command: Command): Command {
  const option = new Option('--all-contexts', 'look at every cluster in the kubeconfig, in parallel');
  return command.addOption(option.conflicts(['context', 'watch', 'printCrds']));
}

/** Adds `-o json|yaml`. */
export function withOutputFlag(command: Command): Command {
  const option = new Option('-o, --output <format>', 'print data for scripts instead of text');
  const checkChoice = option.choices(['json', 'yaml']).parseArg;
  return command.addOption(option.argParser((value) => checkChoice?.(afterEquals(value), '')));
}

/** Adds an "Examples" section to the command's help. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  ${example}`);
  return command.addHelpText('after', ['', 'Examples:', ...lines].join('\n'));
}

/** kubectl also takes `-n=name` and `-o=json`. */
function afterEquals(value: string): string {
  return value.replace(/^=/, '');
}
