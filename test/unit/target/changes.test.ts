import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { KindLookup } from '../../../operator/target/kind-lookup.ts';
import { NamespaceSelection } from '../../../operator/target/namespaces.ts';
import { RbacChanges } from '../../../operator/target/rbac-changes.ts';
import { fakeWatches } from './fake-watches.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe('a change of RBAC', () => {
  const OURS = { kind: 'ServiceAccount', namespace: 'ours', name: 'a' };
  const binding = (subject: object, namespace?: string, resourceVersion = '1') => ({
    metadata: { namespace, name: 'b', resourceVersion },
    roleRef: { kind: 'ClusterRole', name: 'shared' },
    subjects: [subject],
  });

  function setUp() {
    const { watches, put, remove } = fakeWatches();
    const rbac = new RbacChanges(watches);
    const heard: unknown[] = [];
    rbac.listen({
      namespace: 'ours',
      rightsMayHaveChanged: (where) => heard.push(where ?? 'anywhere'),
      stateChanged() {},
    });
    const news = () => (vi.runAllTimers(), heard.splice(0));
    return { put, remove, news };
  }

  test.for([
    [OURS, true],
    [{ kind: 'User', name: 'system:serviceaccount:ours:a' }, true],
    [{ kind: 'Group', name: 'system:serviceaccounts:ours' }, true],
    [{ kind: 'Group', name: 'system:serviceaccounts' }, true],
    [{ kind: 'Group', name: 'system:authenticated' }, true],
    [{ ...OURS, namespace: 'theirs' }, false],
    [{ kind: 'Group', name: 'developers' }, false],
  ] as const)('for %o concerns us: %s', ([subject, concerns]) => {
    const { put, news } = setUp();
    put('ClusterRoleBinding', binding(subject));
    expect(news()).toEqual(concerns ? ['anywhere'] : []);
  });

  test('is told where its binding holds, when the role changes or the subject is dropped, and not on a relist', () => {
    const { put, remove, news } = setUp();
    put('RoleBinding', binding(OURS, 'x'));
    expect(news()).toEqual(['x']);
    put('RoleBinding', binding(OURS, 'x'), 'list');
    put('ClusterRole', { metadata: { name: 'unrelated', resourceVersion: '2' } });
    expect(news()).toEqual([]);
    put('ClusterRole', { metadata: { name: 'shared', resourceVersion: '3' } });
    expect(news()).toEqual(['x']);
    remove('ClusterRole', 'shared');
    expect(news()).toEqual(['x']);
    put('RoleBinding', binding({ kind: 'User', name: 'someone' }, 'x', '4'));
    expect(news()).toEqual(['x']);
  });
});

test('namespaces that come and go need no new list, and one that is relabelled with objects in it does', () => {
  const { watches, put, remove } = fakeWatches();
  const selection = new NamespaceSelection(watches, { matchLabels: { team: 'a' } }, () => {});
  const label = (name: string, team: string) => put('Namespace', { metadata: { name, labels: { team } } });
  label('first', 'a');
  label('second', 'a');
  expect([selection.has('first'), selection.has('second'), selection.has('early')]).toEqual([true, true, false]);
  remove('Namespace', 'second');
  label('second', 'b');
  expect([selection.names(), selection.revision]).toEqual([['first'], 0]);
  label('first', 'b');
  label('early', 'a');
  expect([selection.names(), selection.revision]).toEqual([['early'], 2]);
});

test('any number of missing kinds cost one request for each API version that exists', async () => {
  const request = vi.fn(async (_method: string, path: string) =>
    path === '/apis' ? { groups: [{ name: 'a.io', versions: [{ groupVersion: 'a.io/v1' }] }] } : { resources: [] },
  );
  const served = new KindLookup({ request } as any, { now: () => 0 } as any);
  for (let index = 0; index < 100; index++) {
    expect(await served.resolve({ apiVersion: `g${index}.io/v1`, kind: 'Thing' }, 3000)).toBeUndefined();
    expect(await served.resolveAnyVersion({ apiVersion: 'a.io/v2', kind: `Thing${index}` }, 3000)).toBeUndefined();
  }
  expect(request.mock.calls.map(([, path]) => path)).toEqual(['/apis', '/apis/a.io/v1']);
});
