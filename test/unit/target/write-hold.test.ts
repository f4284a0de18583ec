import { expect, test } from 'vitest';
import { writeHold } from '../../../operator/target/nudge.ts';

const widgets = { apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets', namespaced: true };
const config: any = { managedNamespaces: ['ops'], readNamespaces: ['*'], nudgeNamespaces: ['shop'] };

test.for<[string[], string, string | undefined]>([
  [['patch'], 'ops', undefined],
  [['update'], 'ops', undefined],
  [['get', 'list', 'watch'], 'ops', 'TargetForbidden'],
  [['patch'], 'shop', undefined],
  [['patch'], 'other', 'OutOfScope'],
])(
  'a nudge or a pause for an account that may %j, in namespace %s, is held by %s',
  async ([verbs, namespace, gate]) => {
    const context = { readOnly: undefined, targetMay: async (verb) => verbs.includes(verb) };
    expect((await writeHold({ config }, context, widgets, namespace))?.gate).toBe(gate);
  },
);
