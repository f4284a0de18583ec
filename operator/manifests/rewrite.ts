import { isDeepStrictEqual } from 'node:util';
import { parseDocument, type Document } from 'yaml';
import { isRecord } from '../api/field-path.ts';
import type { InputDocument } from '../input/documents.ts';
import type { FieldPath } from '../input/problem.ts';
import { toYaml } from '../input/schema.ts';
import { parseManifests } from './objects.ts';

/** A new value for one place in a document. */
export interface Replacement {
  path: FieldPath;
  value: unknown;
}

/** Reads every scalar but null as text, so that `0644` and `yes` are written back as they were. */
function parseLiterally(text: string): Document {
  return parseDocument(text, { schema: 'failsafe', customTags: ['null'], uniqueKeys: false });
}

/** The smallest replacements that turn one value into another. An undefined value deletes. */
function* differences(before: unknown, after: unknown, path: FieldPath): Generator<Replacement> {
  if (isRecord(before) && isRecord(after)) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      yield* differences(before[key], after[key], [...path, key]);
    }
  } else if (Array.isArray(before) && Array.isArray(after) && before.length > 0 && after.length >= before.length) {
    for (const [index, item] of after.entries()) yield* differences(before[index], item, [...path, index]);
  } else if (!isDeepStrictEqual(before, after)) {
    yield { path, value: after };
  }
}

/** Edits YAML in place, to keep comments and spelling. Undefined if that does not give `value`. */
function editYaml(text: string, before: unknown, value: unknown): string | undefined {
  try {
    const document = parseLiterally(text);
    for (const edit of differences(before, value, [])) {
      if (edit.value === undefined) document.deleteIn(edit.path);
      else document.setIn(edit.path, parseLiterally(toYaml(edit.value)).contents);
    }
    const indentSeq = !/^( *)[\w-]+:\r?\n\1- /m.test(text);
    const edited = document.toString({ lineWidth: 0, indentSeq, flowCollectionPadding: false });
    return isDeepStrictEqual(parseManifests(edited, '')[0]?.value, value) ? edited : undefined;
  } catch {
    // The edit leads through an alias or a merge key, so the caller writes the document afresh.
    return undefined;
  }
}

function asJson(text: string, value: unknown): string | undefined {
  const [, opening = '', body = ''] = /^(---\s+)?(.*)$/s.exec(text) ?? [];
  if (!/^\s*[[{]\s*["{]/.test(body)) return undefined;
  const indent = /\n([ \t]+)/.exec(body)?.[1];
  return `${opening}${JSON.stringify(value, null, indent)}\n`;
}

/** A copy without the sharing that aliases leave, so that one edit changes one place. */
function unshared(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

function withReplacements(value: unknown, replacements: Replacement[]): unknown {
  const root = unshared(value);
  for (const { path, value: replacement } of replacements) {
    const parent = path.slice(0, -1).reduce((node, step) => Reflect.get(node, step), root as object);
    Reflect.set(parent, path.at(-1) ?? '', unshared(replacement));
  }
  return root;
}

/** The text of a document with some values replaced, in its own format and line endings. */
export function rewrite(document: InputDocument, replacements: Replacement[]): string {
  const value = withReplacements(document.value, replacements);
  const text = document.text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const rewritten = asJson(text, value) ?? editYaml(text, document.value, value) ?? `---\n${toYaml(value)}`;
  // What follows `...` needs no `---` of its own, so the marker has to stay.
  const ended = /^\.\.\.\s*$/m.test(text) && !rewritten.endsWith('\n...\n') ? `${rewritten}...\n` : rewritten;
  return document.text.includes('\r\n') ? ended.replaceAll('\n', '\r\n') : ended;
}
