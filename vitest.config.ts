import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** Lab tests mostly wait, so more files run at once than there are cores. */
const filesAtOnce = Number(process.env['LAB_WORKERS'] ?? 3);

function inLab(name: string, groupOrder: number, maxWorkers: number): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      setupFiles: ['test/support/setup.ts'],
      testTimeout: 180_000,
      hookTimeout: 180_000,
      maxConcurrency: 8,
      maxWorkers,
      sequence: { groupOrder },
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000 } },
      inLab('cluster', 1, filesAtOnce),
      inLab('frameworks', 1, filesAtOnce),
      // These crash the API server, so each has the lab to itself.
      inLab('faults', 2, 1),
    ],
  },
});
