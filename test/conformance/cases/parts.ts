import assert from 'node:assert/strict';
import * as lab from '../../support/index.ts';
import { assertNotBlamed, incidentsFromNow, type Step } from '../step-parts.ts';
import { PATIENCE, type Subject } from '../subject.ts';

/** By title. */
export type Cases = Record<string, Step>;

/** The ready policies' `timeouts.watch`, and the time that three probes need to fail. */
const SHIPPED_PROBE_SECONDS = 140;

/** Puts a healthy controller in a state that looks like a fault. `arrange` gives a check that the state holds. */
export function leftAlone(arrange: (subject: Subject) => Promise<() => Promise<boolean>>): Step {
  return async (subject, { limits }) => {
    const opened = await incidentsFromNow(subject);
    const holds = await arrange(subject);
    const { uid } = (await subject.pod()).metadata;
    await lab.eventually(holds, PATIENCE);
    const seconds = subject.isHastened ? 2 * limits.reconcile + limits.watch : SHIPPED_PROBE_SECONDS;
    await lab.consistently(() => assertNotBlamed(opened).then(holds), seconds * 1000, 2000);
    assert.equal((await subject.pod()).metadata.uid, uid, 'Its pod was replaced');
    const responsive = await lab.condition(subject.installation.policy, 'Responsive');
    return { outcome: 'passed', remark: `Responsive is ${responsive?.status} (${responsive?.reason})` };
  };
}
