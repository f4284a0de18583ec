// A suffix such as -rc.1 or -debian-12 marks a build of the same release. Four digits are a date.
const VERSION_TAG = /^v?(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,5})(?:\.(0|[1-9]\d{0,5}))?(?:[-+_]|$)/;

function splitImage(image: string): { repository: string; tag: string } {
  const [named = ''] = image.split('@');
  const colon = named.lastIndexOf(':');
  // A colon before the last slash belongs to the registry's port.
  if (colon <= named.lastIndexOf('/')) return { repository: named, tag: '' };
  return { repository: named.slice(0, colon), tag: named.slice(colon + 1) };
}

/** Whether the image is this repository path in any registry. Some mirrors flatten `a/b` into `a-b`. */
export function isImageOf(image: string, path: string): boolean {
  const repository = `/${splitImage(image).repository}`;
  if (repository.endsWith(`/${path}`)) return true;
  return path.includes('/') && repository.replaceAll('/', '-').endsWith(`-${path.replaceAll('/', '-')}`);
}

/** The release that the tag names. A digest alone, `latest` or a commit names none. */
export function imageVersion(image: string): string | undefined {
  const [, major, minor, patch = '0'] = VERSION_TAG.exec(splitImage(image).tag) ?? [];
  return major === undefined ? undefined : `${major}.${minor}.${patch}`;
}
