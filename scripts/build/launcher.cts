#!/usr/bin/env node
// Becomes dist/watchpolicy.
const { readFileSync } = require('node:fs') as typeof import('node:fs');
const { Script } = require('node:vm') as typeof import('node:vm');

/** The bundle of every other command, beside this file once it is built. */
const MAIN = './main.mjs';

/** `cachedData` holds the functions that a trial run compiled. Another Node ignores it, and compiles them again. */
function runOffline(cachedData?: Buffer): import('node:vm').Script {
  const filename = `${__dirname}/offline.cjs`;
  const script = new Script(`(function (require) {${readFileSync(filename, 'utf8')}\n})`, { filename, cachedData });
  script.runInThisContext()(require);
  return script;
}

/** By default V8 sizes the heap for the machine, and keeps what it once needed. Our garbage is short-lived. */
function keepHeapSmall(): void {
  const { setFlagsFromString } = require('node:v8') as typeof import('node:v8');
  // It costs up to a fifth of the CPU per event, and saves 25 MiB at 100,000 objects.
  setFlagsFromString('--optimize-for-size');
  setFlagsFromString('--heap-growing-percent=10');
  const given = `${process.env.NODE_OPTIONS} ${process.execArgv}`;
  if (!/semi.space.size/.test(given)) setFlagsFromString('--semi-space-growth-factor=1');
}

if (process.argv[2] === 'run') keepHeapSmall();
if (require.main !== module) module.exports = runOffline;
else if (['validate', 'render', 'check'].includes(process.argv[2] ?? ''))
  runOffline(readFileSync(`${__dirname}/offline.bin`));
else void import(MAIN);
