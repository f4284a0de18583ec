import { distance } from 'fastest-levenshtein';
import type { PolicyProblem } from '../../api/semantics.ts';

/** The known word that `word` is most likely a typo of, if any is close. */
export function nearMiss(word: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let shortest = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - word.length) >= shortest) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < shortest && edits < candidate.length) [best, shortest] = [candidate, edits];
  }
  return best;
}

/** `; did you mean "x"?`, to end a message with, or nothing. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const guess = nearMiss(word, known);
  return guess === undefined ? '' : `; did you mean "${guess}"?`;
}

/** A schema's problem, with the known word that was most likely meant. */
export function withHint({ path, message, unknownField, allowed = [] }: PolicyProblem): PolicyProblem {
  return { path, message: message + (unknownField === undefined ? '' : didYouMean(unknownField, allowed)) };
}
