import type { PuppetState, Settings } from './settings.ts';

/** Faults that are switched on at run time live only here, so a restart cures them. PUPPET_LASTING outlives it. */
export const settings: Settings = {
  ...JSON.parse(process.env['PUPPET'] ?? '{}'),
  ...JSON.parse(process.env['PUPPET_LASTING'] ?? '{}'),
};

export const state: PuppetState = { leading: false, reconciles: {}, scrapers: [] };
