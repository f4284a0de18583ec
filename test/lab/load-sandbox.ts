import { baseImage } from './base-images.ts';
import { loadImage } from './oci.ts';

await loadImage(await baseImage('busybox'), 'busybox', '1');
