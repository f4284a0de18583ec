export interface PatchOperation {
  op: 'add' | 'replace' | 'remove' | 'test';
  path: string;
  value?: unknown;
}

/** An RFC 6901 pointer. */
export function pointer(keys: readonly (string | number)[]): string {
  return keys.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** Fails the patch on a successor of the same name. */
export function sameUid({ uid }: { uid: string }): PatchOperation {
  return { op: 'test', path: '/metadata/uid', value: uid };
}
