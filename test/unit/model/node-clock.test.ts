import { expect, test } from 'vitest';
import { nodeClockLagMs } from '../../../operator/model/node-clock.ts';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

test.for([
  { node: 'keeps time', started: 1000, ready: 1040, reported: 1042, lag: 0 },
  { node: 'is ten minutes behind', started: 400, ready: 440, reported: 1040, lag: 600 },
  { node: 'is behind, and restarted a pod that was not ready', started: 440, ready: 100, reported: 1040, lag: 600 },
  { node: 'is ten minutes ahead', started: 1600, ready: 1640, reported: 1040, lag: -600 },
  { node: 'left no trace of its report', started: 400, ready: 440, reported: undefined, lag: 0 },
])('a node that $node lags by $lag s', ({ started, ready, reported, lag }) => {
  const readinessGate = { time: at(5000), fieldsV1: { 'f:status': { 'f:conditions': {} } } };
  const report = reported ? [{ time: at(reported), fieldsV1: { 'f:status': { 'f:containerStatuses': {} } } }] : [];
  const pod: any = {
    metadata: { managedFields: [readinessGate, ...report] },
    status: {
      conditions: [
        { type: 'Ready', lastTransitionTime: at(ready) },
        { type: 'example.com/gate', lastTransitionTime: at(5000) },
      ],
      containerStatuses: [{ state: { running: { startedAt: at(started) } } }],
    },
  };
  expect(nodeClockLagMs(pod)).toBe(lag * 1000);
});
