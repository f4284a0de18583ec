import { readFileSync } from 'node:fs';
import { dataFile } from '../data-files.ts';

/** Read once, at import, so that `tune` itself does no I/O. */
export const MODULE_SOURCE = readFileSync(dataFile('assets', 'kopf_settings.py'), 'utf8');
