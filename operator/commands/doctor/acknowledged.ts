// Problems that a team knows of and accepts, so that `doctor` fails a pipeline only on new ones.
import * as Type from 'typebox';
import type { Static } from 'typebox';
import { choice, dnsLabel, list, optional, record, text } from '../../api/schema-parts.ts';
import { checkSchema } from '../../api/validate.ts';
import type { WallTime } from '../../model/time.ts';
import { problemAt } from '../../platform/input/locate.ts';
import { withHint } from '../../platform/input/near-miss.ts';
import { InputError } from '../../platform/input/problem.ts';
import { readDocuments } from '../../platform/input/read.ts';
import { PROBLEM_CLASSES, type Problem } from './problem.ts';

const DAY_MS = 86_400_000;

const Entry = record('One accepted problem.', {
  class: choice('Its class.', PROBLEM_CLASSES),
  namespace: dnsLabel('Its namespace.'),
  subject: text('As doctor prints it, such as Deployment/my-operator.', 317),
  context: optional(text('The kubeconfig context, under --all-contexts. Default: any.', 1024)),
  until: optional(Type.String({ description: 'The last day on which it is accepted, in UTC.' })),
  reason: text('Why it is accepted.', 1024),
});
export type Acknowledgement = Static<typeof Entry>;

const AcknowledgedFile = record('Accepted problems.', { acknowledged: list('The problems.', Entry, 10_000) });

function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

/** Throws InputError. */
export async function readAcknowledgements(path: string): Promise<Acknowledgement[]> {
  return (await readDocuments(path)).flatMap((document) => {
    const wrong = checkSchema(AcknowledgedFile, document.value).map(withHint);
    if (wrong.length > 0) throw new InputError(...wrong.map(({ path, message }) => problemAt(document, path, message)));
    const { acknowledged } = document.value as Static<typeof AcknowledgedFile>;
    const index = acknowledged.findIndex(({ until }) => until !== undefined && !isDay(until));
    if (index >= 0)
      throw new InputError(problemAt(document, ['acknowledged', index, 'until'], 'must be a date such as 2030-12-31'));
    return acknowledged;
  });
}

function isAbout(entry: Acknowledgement, { context, ...problem }: Problem): boolean {
  return (
    entry.class === problem.class &&
    entry.namespace === problem.namespace &&
    entry.subject.toLowerCase() === problem.subject.toLowerCase() &&
    (entry.context === undefined || entry.context === context)
  );
}

/** The problem, with the reason for which it is accepted or the day on which that ran out. */
export function acknowledge(problem: Problem, entries: Acknowledgement[], now: WallTime): Problem {
  const about = entries.filter((entry) => isAbout(entry, problem));
  const valid = about.find(({ until }) => until === undefined || now < Date.parse(until) + DAY_MS);
  if (valid) return { ...problem, acknowledged: valid.reason };
  const lapsed = about.map(({ until }) => `It was acknowledged only until ${until}`);
  return { ...problem, evidence: [...problem.evidence, ...lapsed] };
}
