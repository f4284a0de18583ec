import { objectsOf, type Samples } from './samples.ts';

const make = objectsOf('velero.io/v1');

const schedule = (namespace: string, name: string, spec: object = {}) =>
  make('Schedule', namespace, name, { schedule: '0 0 1 1 *', template: { includedNamespaces: [namespace] }, ...spec });

export const velero: Samples = {
  healthy: (namespace, name) => [schedule(namespace, name)],
  // Velero sets this back to false. Most other changes to a Schedule get no answer.
  change: (number) => ({ spec: { skipImmediately: true, template: { ttl: `${number}h` } } }),
  isAnswered: ({ spec, status }) => status?.phase === 'Enabled' && !spec.skipImmediately,
  troubled: (namespace) => [
    schedule(namespace, 'invalid', { schedule: 'never' }),
    schedule(namespace, 'created-paused', { paused: true }),
    make('BackupStorageLocation', namespace, 'default', { provider: 'missing', objectStorage: { bucket: 'samples' } }),
    make('Backup', namespace, 'no-storage', { includedNamespaces: [namespace] }),
    make('Restore', namespace, 'no-backup', { backupName: 'missing' }),
  ],
  pause: { spec: { paused: true } },
  right: { group: 'velero.io', resource: 'schedules' },
};
