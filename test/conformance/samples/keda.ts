import { busyboxImage, deployment, type Ref } from '../../support/index.ts';
import { objectsOf, type Samples } from './samples.ts';

const make = objectsOf('keda.sh/v1alpha1');

/** Active for a few minutes on the first of January. */
const triggers = (minute: number) => [
  { type: 'cron', metadata: { timezone: 'UTC', start: `${minute} 0 1 1 *`, end: '0 1 1 1 *', desiredReplicas: '1' } },
];

function scaled(namespace: string, name: string, spec: object = {}): Ref[] {
  return [
    deployment({ namespace, name, image: busyboxImage, replicas: 0 }),
    make('ScaledObject', namespace, name, { scaleTargetRef: { name }, triggers: triggers(0), ...spec }),
  ];
}

export const keda: Samples = {
  healthy: scaled,
  change: (number) => ({ spec: { triggers: triggers(number % 60) } }),
  // The name of a cron trigger's metric holds its schedule. Most other changes leave no mark on the status.
  isAnswered: ({ spec, status }) =>
    status?.externalMetricNames?.[0]?.includes(`-${spec.triggers[0].metadata.start.split(' ')[0]}011x-`),
  troubled: (namespace) => [
    ...scaled(namespace, 'no-target', { scaleTargetRef: { name: 'missing' } }),
    ...scaled(namespace, 'no-scaler', { triggers: [{ type: 'unknown', metadata: {} }] }),
    make('ScaledJob', namespace, 'idle', {
      triggers: triggers(0),
      jobTargetRef: { template: { spec: { containers: [{ name: 'job', image: busyboxImage }] } } },
    }),
  ],
  pause: { metadata: { annotations: { 'autoscaling.keda.sh/paused': 'true' } } },
  right: { group: 'autoscaling', resource: 'horizontalpodautoscalers' },
};
