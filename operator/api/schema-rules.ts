import { Environment } from '@marcbachmann/cel-js';

/** The keyword under which a schema holds its CEL rules. */
export const RULES = 'x-kubernetes-validations';

interface Rule {
  rule: string;
  message: string;
}

type Program = (variables: { self: unknown }) => unknown;

let environment: Environment | undefined;
const programs = new Map<string, Program>();

function compile(rule: string): Program {
  environment ??= new Environment().registerVariable('self', 'dyn');
  return environment.parse(rule);
}

function isBroken({ rule }: Rule, self: unknown): boolean {
  if (rule.includes('oldSelf')) return false;
  try {
    return programs.getOrInsertComputed(rule, compile)({ self }) === false;
  } catch {
    // The value has the wrong type or form, which the schema reports.
    return false;
  }
}

/** The message of each rule that a value breaks. */
export function brokenRules(rules: Rule[], self: unknown): string[] {
  return rules.filter((rule) => isBroken(rule, self)).map(({ message }) => message);
}
