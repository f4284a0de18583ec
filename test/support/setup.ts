// Runs in every test file that needs the lab.
import { afterAll, afterEach, aroundEach } from 'vitest';
import { namespacesInUse } from './api.ts';
import { runCleanups } from './cleanup.ts';
import { diagnose } from './diagnostics.ts';
import { labDir } from './process.ts';

labDir();

aroundEach((runTest) => namespacesInUse.run(new Set(), runTest));

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  console.error(await diagnose([...(namespacesInUse.getStore() ?? [])]));
});

// LAB_KEEP=1 leaves everything in place for a look with kubectl.
if (!process.env['LAB_KEEP']) afterAll(runCleanups);
