/** The exit codes of every command. docs/cli.md documents them. */
export const EXIT = {
  ok: 0,
  /** The command did its job and found something wrong. */
  findings: 1,
  /** The command could not do its job: bad usage, unusable input, no cluster. */
  trouble: 2,
} as const;

/** Ends a command with exit code 1 and this message. Any other error gives exit code 2. */
export class CheckFailed extends Error {}
