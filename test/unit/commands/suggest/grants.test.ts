import { expect, test } from 'vitest';
import { describeMissingGrants } from '../../../../operator/commands/suggest/grants.ts';
import { ClusterReader } from '../../../../operator/commands/survey/reader.ts';

const widget = { apiVersion: 'example.com/v1', kind: 'Widget' };
const gadget = { apiVersion: 'example.com/v1', kind: 'Gadget' };

test("the grants cover what the profile says a kind owns, as `rbac`'s do", async () => {
  const discovery = {
    groups: [{ versions: [{ groupVersion: 'example.com/v1' }] }],
    resources: [widget, gadget].map(({ kind }) => ({ kind, name: kind })),
  };
  const kube: any = {
    list: () => [],
    request: async () => discovery,
    resolve: async (kind) => ({ ...kind, plural: `${kind.kind.toLowerCase()}s`, namespaced: true }),
  };
  const profiles: any = { get: () => ({ defaults: { owns: [gadget] } }) };
  const policy = { metadata: { namespace: 'ops' }, spec: { target: { name: 'a' }, profile: 'own', kinds: [widget] } };
  expect(await describeMissingGrants(new ClusterReader(kube, 'ops'), profiles, [{ policy }] as any)).toContain(
    '  - {apiGroup: "example.com", resources: [gadgets, widgets]}',
  );
});
