import * as lab from '../../support/index.ts';
import { certificate } from '../samples/cert-manager.ts';
import { holds } from '../samples/samples.ts';
import { asShipped, deadWatch, guardsIdleWatch } from '../step-parts.ts';
import { revokedRight } from '../steps.ts';
import type { Cases } from './parts.ts';

export const certManagerCases: Cases = {
  'Deaf: `renewalTime` passes': asShipped(async (subject) => {
    await guardsIdleWatch(subject);
    const renewedEvery20s = { duration: '1h', renewBefore: '59m40s' };
    const due = certificate(subject.sampleNamespace, 'due', 'own', renewedEvery20s);
    await subject.answered(await subject.put([due]));
    const renewalTime = async (): Promise<number> => Date.parse((await lab.get(due)).status.renewalTime);
    const isAhead = async (): Promise<boolean> => (await renewalTime()) > Date.now();
    try {
      return await deadWatch(subject, {
        meanwhile: () => lab.eventually(async () => !(await isAhead())),
        caughtUp: isAhead,
      });
    } finally {
      await lab.remove(due);
    }
  }),

  'Deaf: a new Certificate gets no status': asShipped(async (subject) => {
    const fresh = certificate(subject.sampleNamespace, 'fresh', 'own');
    await guardsIdleWatch(subject);
    return deadWatch(subject, {
      meanwhile: () => subject.put([fresh]),
      caughtUp: async () => holds(await lab.get(fresh), 'Ready'),
    });
  }),

  'Its rights on Secrets are removed': asShipped(revokedRight),
};
