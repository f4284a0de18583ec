const cleanups: (() => unknown)[] = [];

/** Runs when the test file ends, last registered first. */
export function onCleanup(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

export async function runCleanups(): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) {
    try {
      await cleanup();
    } catch (error) {
      console.warn('Clean-up failed:', error);
    }
  }
}
