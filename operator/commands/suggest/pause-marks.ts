// Finds labels and annotations that look as if they tell a controller to leave an object alone.
import type { PauseMarker } from '../../api/kind-schema.ts';
import type { ObjectMeta } from '../../api/objects.ts';
import { kindFacts } from '../../model/kind-facts.ts';
import type { Claim } from '../../target/discovery/claims.ts';
import { ClusterReader } from '../survey/reader.ts';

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

/** The commonest first. A paused object is rare, so it reads the metadata of all. */
export async function findPauseMarks(
  reader: ClusterReader,
  { controller, resource, visible, empty }: Claim,
): Promise<PauseMark[]> {
  if (empty) return [];
  const { pause = [] } = kindFacts(controller.profile, resource);
  const marks = new Map<string, PauseMark>();
  const tally = ({ metadata }: { metadata: ObjectMeta }): undefined => {
    for (const mark of pauseLikeKeys(metadata, pause)) {
      const id = `${mark.place} ${mark.key}`;
      marks.set(id, { ...mark, objects: (marks.get(id)?.objects ?? 0) + 1 });
    }
  };
  for (const namespace of visible === 'all' ? [undefined] : visible) {
    await reader.collect(resource, tally, { namespace, metadataOnly: true });
  }
  return [...marks.values()].sort((a, b) => b.objects - a.objects).slice(0, MOST_MARKS);
}
