// The sections of a target's ledger that more than one part of the operator reads.
export const DISRUPTIONS_SECTION = 'disruptions';
export const RESTARTS_SECTION = 'restarts';
export const TUNING_SECTION = 'tuning';
