// A controller that fails in whichever way a test asks for: see settings.ts. It ignores its arguments.
import { Controller } from './controller.ts';
import { elect, releaseLease } from './lease.ts';
import { settings, state } from './process.ts';
import { serve } from './server.ts';

const controllers = settings.kinds.map((kind) => new Controller(kind));
let started = false;
let ballast: Buffer | undefined;

function lead(): void {
  if (!started) for (const controller of controllers) controller.start();
  started = true;
  for (const controller of controllers) controller.drain();
}

function misbehave(): void {
  if (settings.log) console.error(settings.log);
  if (settings.allocateMiB) ballast ??= Buffer.alloc(settings.allocateMiB * 2 ** 20, 1);
  if (!settings.crash) return;
  console.error(settings.crash);
  process.exit(1);
}

process.on('SIGTERM', () => {
  settings.abandonLease = 'silently';
  void Promise.resolve(settings.lease && !settings.keepLeaseOnExit && releaseLease(settings.lease)).finally(() =>
    process.exit(0),
  );
});

console.log('puppet started');
misbehave();
setInterval(misbehave, 1000);
serve(controllers);
if (settings.lease) {
  await elect(settings.lease, lead);
} else {
  state.leading = true;
  lead();
}
