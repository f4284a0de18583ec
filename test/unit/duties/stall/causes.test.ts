import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seekCause } from '../../../../operator/duties/stall/rules/causes/seek.ts';
import { loadProfiles } from '../../../../operator/platform/profiles/load.ts';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const ago = (seconds) => NOW - seconds * 1000;
const WIDGETS = {
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
  statusSubresource: true,
};
const widgets = { resource: WIDGETS, namespaces: ['team'], progress: undefined, shown: ['ObservedGeneration'] };
const crashed = { exitCode: 1, outOfMemory: false };
/** It answered until two minutes ago, and a change has waited for one. */
const deaf = { kind: 'Witnessed', since: ago(60), workedAt: ago(120) };
const neverWorked = { kind: 'Witnessed', since: ago(60) };

const at = (seconds, text) => text.replaceAll(/^/gm, `${new Date(ago(seconds)).toISOString()} `);
/** Logged every ten seconds, from `first` to `last` seconds ago. */
const repeated = (text, first, last = 0) =>
  Array.from({ length: (first - last) / 10 + 1 }, (_, index) => at(first - index * 10, text)).join('\n');

/** `lacks` holds "verb resource" for each right that a review refuses. */
function seek({
  lacks = [],
  served = [],
  mayAsk = true,
  crash,
  neverReady = false,
  startedAt = ago(3600),
  ...facts
}: any) {
  const lookups = {
    may: async ({ verb, resource, subresource }) =>
      mayAsk ? !lacks.includes(`${verb} ${resource}${subresource ? `/${subresource}` : ''}`) : undefined,
    isServed: async ({ kind }) => served.includes(kind),
    measure: async () => undefined,
  };
  const usual = {
    account: { namespace: 'ops', name: 'ctl' },
    suspect: { pod: { metadata: { name: 'ctl-1' } }, crash, neverReady, startedAt },
    profile: {},
    kinds: [widgets],
    denied: [],
    log: '',
  };
  return seekCause({ ...usual, trouble: deaf, now: NOW, ...facts }, lookups);
}

const refusal = (verb, resource, user = 'system:serviceaccount:ops:ctl') =>
  `x is forbidden: User "${user}" cannot ${verb} resource "${resource}" in API group "" in the namespace "team"`;
const listFails = (kind, why) => `W0101 00:00:00.0 1 reflector.go:569] failed to list *v1.${kind}: ${why}`;
const UNDECODABLE = 'json: cannot unmarshal string into Go struct field';
const CUT_OFF = 'stream error when reading response body, may be caused by closed connection';
const THROTTLED = 'Waited for 1.4s due to client-side throttling, not priority and fairness';
const OUTAGE =
  'time="2030-01-01T00:00:00Z" level=error msg="Failed to list zones: 429 Too Many Requests, request 81f3"';
const syncFails = (kind) => `timed out waiting for cache to be synced for Kind *v1.${kind}`;

describe('logs of real clients', () => {
  const folder = new URL('logs/', import.meta.url);
  const reasons = {
    'bad-object-in-list': 'Undecodable',
    'bad-object-in-watch': 'Undecodable',
    'client-limit': 'ClientThrottling',
    conversion: 'ConversionFailed',
    'list-forbidden': 'Forbidden',
    'missing-crd': 'MissingKind',
    'slow-list': 'CutOffList',
    'status-forbidden': 'Forbidden',
    throttled: 'ServerThrottling',
  };
  const files = readdirSync(folder).filter((file) => file.endsWith('.txt'));

  test.for(files)('%s', async (file) => {
    const [client, fault] = file.split('.');
    const text = readFileSync(new URL(file, folder), 'utf8');
    const name = /serviceaccount:default:(\w+)/.exec(text)?.[1];
    const lacks = {
      'list-forbidden': ['list widgets'],
      'status-forbidden': ['update widgets/status', 'patch widgets/status'],
    }[fault];
    // kopf logs nothing when it may not write a status. In every other case the log alone must do.
    const kinds = file === 'kopf.status-forbidden.txt' ? [widgets] : [];
    // The SDK exits when an informer fails, and kopf gives the watch up after one 429.
    const crash = client === 'fabric8' && fault !== 'status-forbidden' ? crashed : undefined;
    const expected = file === 'kopf.throttled.txt' ? undefined : reasons[fault];

    const cause = await seek({ log: at(30, text), account: { namespace: 'default', name }, lacks, kinds, crash });

    expect(cause?.reason).toBe(expected);
    // kube-rs does not say which kind it was listing.
    if (client !== 'kube-rs' && !/throttled|limit/.test(fault)) expect(cause?.problem).toMatch(/widget/i);
    if (fault === 'slow-list')
      expect(cause).toMatchObject({ clientGo: client === 'client-go' ? { version: '0.32.1' } : undefined });
  });
});

test("cert-manager's lost rights on Secrets are named from its profile, while its old watch still runs", async () => {
  const cause = await seek({
    profile: loadProfiles().get('cert-manager'),
    lacks: ['get', 'list', 'watch', 'create', 'update'].map((verb) => `${verb} secrets`),
    trouble: { kind: 'Failing', since: ago(60), workedAt: ago(1) },
  });
  expect(cause).toMatchObject({ reason: 'Forbidden', summary: expect.stringContaining('secrets') });
});

test.for<[string, object, string | undefined]>([
  ['a quiet log', {}, undefined],
  ['throttling that it also logged while healthy', { log: repeated(THROTTLED, 600) }, undefined],
  ['throttling that began with the symptom', { log: repeated(THROTTLED, 50) }, 'ClientThrottling'],
  ['throttling that began after its last answer', { log: repeated(THROTTLED, 100) }, 'ClientThrottling'],
  [
    'throttling before the symptom, from one never seen working',
    { log: repeated(THROTTLED, 100), trouble: neverWorked },
    undefined,
  ],
  ['one stray line before a flood', { log: `${at(500, THROTTLED)}\n${repeated(THROTTLED, 90)}` }, 'ClientThrottling'],
  [
    'throttling that has ended',
    { log: repeated(THROTTLED, 400, 300), trouble: { ...deaf, since: ago(500), workedAt: ago(500) } },
    undefined,
  ],
  ['a foreign 429', { log: repeated('version check failed: 429 Too Many Requests', 50) }, undefined],
  [
    'a foreign 429 in words like the server’s',
    { log: repeated('GET /api/v1/releases: Too many requests, please try again later.', 50) },
    undefined,
  ],
  ['an outage that began with the symptom', { log: repeated(OUTAGE, 50) }, 'Errors'],
  ['an error that it always logs', { log: repeated(OUTAGE, 600) }, undefined],
  ['an error logged once', { log: at(50, OUTAGE) }, undefined],
  [
    'an error from long before the symptom',
    { log: repeated(OUTAGE, 900), trouble: { ...deaf, workedAt: ago(3000) } },
    undefined,
  ],
  ['errors of a pod that started after the symptom', { log: repeated(OUTAGE, 30), startedAt: ago(35) }, undefined],
  ['an expired token', { log: repeated('E0101 00:00:00.0 failed to list *v1.Widget: Unauthorized', 50) }, undefined],
  [
    'a wait for its own deaf cache',
    {
      log: repeated(
        '{"level":"error","msg":"Reconciler error","error":"failed to update status: timed out waiting for the condition"}',
        50,
      ),
    },
    undefined,
  ],
  [
    'conflicts from its stale cache',
    { log: repeated('E0101 00:00:00.0 "Reconciler error" err="Operation cannot be fulfilled on widgets"', 50) },
    undefined,
  ],
  [
    'our own throttling of its writes',
    { log: repeated('ERROR denied the request: this write is over the churnBudget of WatchPolicy a/b', 50) },
    undefined,
  ],
  ['a 410 and no new watch', { log: repeated('ERROR Watcher closed: too old resource version (410)', 50) }, undefined],
  [
    'a watch that merely ends',
    {
      log: repeated(
        'reflector.go:492] watch of *v1.Widget ended with: unable to decode an event from the watch stream: stream error: stream ID 5; INTERNAL_ERROR',
        50,
      ),
    },
    undefined,
  ],
  [
    'a server that it cannot reach is no slow list',
    { log: at(9, listFails('Widget', 'dial tcp 10.0.0.1:443: i/o timeout')) },
    undefined,
  ],
  ['a bad object of a kind that it works without', { log: repeated(listFails('Extra', UNDECODABLE), 600) }, undefined],
  [
    'the same, if it never worked',
    { log: repeated(listFails('Extra', UNDECODABLE), 600), trouble: neverWorked },
    'Undecodable',
  ],
  [
    'a bad object of its own kind, while other kinds work',
    { log: repeated(listFails('Widget', UNDECODABLE), 600) },
    'Undecodable',
  ],
  ['a bad object that has been mended', { log: repeated(listFails('Widget', UNDECODABLE), 600, 300) }, undefined],
  ['a refusal that a review confirms', { log: at(50, refusal('create', 'pods')), lacks: ['create pods'] }, 'Forbidden'],
  ['a refusal that has been mended', { log: repeated(refusal('create', 'pods'), 50) }, undefined],
  ['a refusal that it worked with', { log: repeated(refusal('list', 'nodes'), 600), lacks: ['list nodes'] }, undefined],
  [
    'the same, if it never worked',
    { log: repeated(refusal('list', 'nodes'), 600), lacks: ['list nodes'], trouble: neverWorked },
    'Forbidden',
  ],
  ['a refused Event', { log: at(50, refusal('create', 'events')), lacks: ['create events'] }, undefined],
  [
    'the refusal of another account',
    { log: at(50, refusal('create', 'pods', 'system:serviceaccount:team:app')), lacks: ['create pods'] },
    undefined,
  ],
  ['a refusal that we may not review', { log: at(50, refusal('create', 'pods')), mayAsk: false }, 'Forbidden'],
  ['rights that we may not review', { mayAsk: false }, undefined],
  ['a withdrawn watch', { lacks: ['watch widgets'] }, 'Forbidden'],
  ['one of the two ways to write a status', { lacks: ['update widgets/status'] }, undefined],
  [
    'no right to a status that it never wrote',
    { lacks: ['update widgets/status', 'patch widgets/status'], kinds: [{ ...widgets, shown: ['LastHandled'] }] },
    undefined,
  ],
  [
    'a right that its profile names',
    { profile: { rights: [{ resource: 'secrets', verbs: ['get', 'create'] }] }, lacks: ['create secrets'] },
    'Forbidden',
  ],
  [
    'a right that its profile names, where all its kinds are cluster-scoped',
    {
      profile: { rights: [{ resource: 'secrets', verbs: ['update'] }] },
      kinds: [{ ...widgets, resource: { ...widgets.resource, namespaced: false }, namespaces: 'all' }],
      lacks: ['update secrets'],
    },
    'Forbidden',
  ],
  [
    'failing objects and a new refusal',
    {
      log: at(60, refusal('delete', 'pods')),
      lacks: ['delete pods'],
      trouble: { kind: 'Failing', since: ago(60), workedAt: ago(1) },
    },
    'Forbidden',
  ],
  [
    'failing objects and an old refusal',
    {
      log: repeated(refusal('delete', 'pods'), 600),
      lacks: ['delete pods'],
      trouble: { kind: 'Failing', since: ago(60) },
    },
    undefined,
  ],
  ['failing objects and their errors', { log: repeated(OUTAGE, 50), trouble: { ...deaf, kind: 'Failing' } }, undefined],
  [
    'a missing CRD outranks the sync that waits for it',
    { log: at(900, `no matches for kind "Part" in version "a.b/v1"\n${syncFails('Part')}`), crash: crashed },
    'MissingKind',
  ],
  [
    'a CRD that has been installed since',
    { log: at(9, 'no matches for kind "Part" in version "a.b/v1"'), served: ['Part'] },
    undefined,
  ],
  [
    'a refusal outranks the crash',
    { log: at(900, refusal('list', 'secrets')), lacks: ['list secrets'], crash: crashed },
    'Forbidden',
  ],
  [
    'memory outranks the list',
    { log: at(9, listFails('Secret', CUT_OFF)), crash: { ...crashed, outOfMemory: true } },
    'OutOfMemory',
  ],
  [
    'a rate limit against the cache sync',
    { log: `${repeated(THROTTLED, 50)}\n${at(0, syncFails('Realm'))}`, crash: crashed },
    'SlowList',
  ],
  ['a crash without a clue', { log: repeated(OUTAGE, 50), crash: crashed, trouble: undefined }, 'CrashLoop'],
  [
    'a pod that never turns Ready',
    { log: repeated(listFails('Secret', CUT_OFF), 600), neverReady: true, trouble: undefined },
    'CutOffList',
  ],
])('%s', async ([, facts, reason]) => {
  expect((await seek(facts))?.reason).toBe(reason);
});

test('the list that failed is blamed, and not the caches that waited beside it', async () => {
  const waits = ['Provider', 'Secret', 'Deployment'].map((kind) => at(0, syncFails(kind))).join('\n');
  const blamed = async (log) => ((await seek({ log, crash: crashed })) as any).kind;

  expect(await blamed(`${at(110, listFails('Secret', CUT_OFF))}\n${waits}`)).toBe('Secret');
  expect(await blamed(waits)).toBeUndefined();
  expect(await blamed(at(0, syncFails('Provider')))).toBe('Provider');
});

test('missing rights get their exact rules, and no text from the log', async () => {
  const log = at(9, `password=hunter2 ${refusal('list', 'secrets')}`);
  const lacks = ['list secrets', 'update widgets/status', 'patch widgets/status'];

  expect((await seek({ log, lacks }))?.summary).toBe(
    'RBAC forbids ServiceAccount ops/ctl to list and watch secrets, and to patch and update widgets/status. A restart would not help. ' +
      'Bind it to a Role in namespace team with the rule {apiGroups: [""], resources: ["secrets"], verbs: ["list", "watch"]}, ' +
      'and to a Role in namespace team with the rule {apiGroups: ["example.com"], resources: ["widgets/status"], verbs: ["patch", "update"]}.',
  );
});

test('a log of any content is read, and none of its free text is repeated', async () => {
  const words = [
    '"',
    '\\',
    '\n',
    '\t',
    'hunter2!',
    '__proto__',
    'Caused by: ',
    'failed to list *v1.',
    'ERROR ',
    OUTAGE,
    CUT_OFF,
    UNDECODABLE,
    refusal('get', 'pods'),
  ];
  const text = fc.array(fc.constantFrom(...words), { maxLength: 30 }).map((parts) => parts.join(''));
  const property = fc.asyncProperty(text, async (log) => {
    expect((await seek({ log: repeated(log, 20), mayAsk: false }))?.summary ?? '').not.toContain('hunter2!');
  });
  await fc.assert(property, { seed: 11, numRuns: 300 });
});
