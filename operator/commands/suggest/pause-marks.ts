// Finds labels and annotations that look as if they tell a controller to leave an object alone.
import type { PauseMarker } from '../../api/kind-schema.ts';
import type { ObjectMeta } from '../../api/objects.ts';
import { kindFacts } from '../../model/kind-facts.ts';
import type { Watches } from '../../platform/kube/watches.ts';
import type { Claim } from '../../target/discovery/claims.ts';

const PAUSING =
  /paus|suspend|hibernat|unmanaged|freeze|frozen|^ignored?$|(skip|stop|disable|ignore|no).?reconcil|reconcil\w*.?(disable|skip|stop|off)/i;
const MOST_MARKS = 5;

export interface PauseMark {
  place: 'label' | 'annotation';
  key: string;
  objects: number;
}

/** Those that `known` does not already name. */
export function pauseLikeKeys({ labels, annotations }: ObjectMeta, known: PauseMarker[]): Omit<PauseMark, 'objects'>[] {
  const found = (place: PauseMark['place'], entries: Record<string, string> = {}): Omit<PauseMark, 'objects'>[] =>
    Object.keys(entries)
      // The prefix is a domain, which may hold any word.
      .filter((key) => PAUSING.test(key.slice(key.indexOf('/') + 1)) && !known.some((marker) => marker[place] === key))
      .map((key) => ({ place, key }));
  return [...found('label', labels), ...found('annotation', annotations)];
}

/** A paused object is rare, so it looks at all. The function that it gives says what is there now, the commonest first. */
export function watchPauseMarks(watches: Watches, { controller, resource, visible, empty }: Claim): () => PauseMark[] {
  if (empty) return () => [];
  const { pause = [] } = kindFacts(controller.profile, resource);
  const { items } = watches.cache({
    kind: resource,
    namespaces: visible === 'all' ? undefined : visible,
    metadataOnly: true,
    digest({ metadata }) {
      const found = pauseLikeKeys(metadata, pause);
      return found.length > 0 ? found : undefined;
    },
  });
  return () =>
    [...Map.groupBy([...items.values()].flat(), ({ place, key }) => `${place} ${key}`).values()]
      .flatMap((same) => same.slice(0, 1).map((mark) => ({ ...mark, objects: same.length })))
      .sort((a, b) => b.objects - a.objects)
      .slice(0, MOST_MARKS);
}
