// js-yaml keeps positions only in its events. The yaml library has them too, but parses five times slower,
// and refuses the lines without indentation that `EventParser` mends.
import { EVENT_ID, getScalarValue, type Event } from 'js-yaml';
import { formatPath, type Keys } from '../../api/field-path.ts';
import type { InputDocument } from './documents.ts';
import { EventParser } from './events.ts';
import type { InputProblem } from './problem.ts';

interface Place {
  line: number;
  children: Map<string, Place>;
}

const places = new WeakMap<InputDocument, Place>();

export function countLineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && 'start' in event ? event.start : -1;
}

/** The line of every field: that of its key, or of the item in a list. */
function mapPlaces(document: InputDocument): Place {
  const { source: text, events } = new EventParser().parse(document.text);
  let next = 1;
  let offset = 0;
  let line = document.line;

  function readNode(): Place {
    const event = events[next++];
    const start = Math.max(offset, offsetOf(event));
    line += countLineBreaks(text.slice(offset, start));
    offset = start;
    const place: Place = { line, children: new Map() };
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return place;
    for (let child = events[next]; child && child.type !== EVENT_ID.POP; child = events[next]) {
      const first = readNode();
      if (event.type === EVENT_ID.SEQUENCE) {
        place.children.set(String(place.children.size), first);
      } else {
        const key = child.type === EVENT_ID.SCALAR ? getScalarValue(text, child) : '';
        place.children.set(key, {
          line: first.line,
          children: readNode().children,
        });
      }
    }
    next++;
    return place;
  }

  return readNode();
}

/** The line of a field, or of its nearest ancestor if the field is not written out. */
export function lineOf(document: InputDocument, path: Keys): number {
  let place = places.getOrInsertComputed(document, mapPlaces);
  for (const step of path) {
    const child = place.children.get(String(step));
    if (!child) break;
    place = child;
  }
  return place.line;
}

export function problemAt(document: InputDocument, path: Keys, message: string): InputProblem {
  return {
    file: document.file,
    line: lineOf(document, path),
    field: formatPath(path),
    message,
  };
}
