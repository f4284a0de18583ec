import { splitKey, type KindReference, type KubeObject } from '../api/objects.ts';
import { selectName } from '../api/selector.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { Watches } from '../platform/kube/watches.ts';

/** Watches the body of one object by itself, so that the watch on its whole kind needs only metadata. */
export function followObject(
  watches: Watches,
  kind: KindReference,
  key: string,
  onVersion: (version: KubeObject) => void,
): Cache<true> {
  const { namespace, name } = splitKey(key);
  return watches.cache<KubeObject, true>({
    kind,
    namespaces: namespace === undefined ? undefined : [namespace],
    fieldSelector: selectName(name),
    digest: (version) => {
      onVersion(version);
      return true;
    },
  });
}
