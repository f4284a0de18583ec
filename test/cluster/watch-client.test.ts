import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { rootCertificates } from 'node:tls';
import { afterAll, describe, test } from 'vitest';
import { CONFIGMAPS } from '../../operator/api/resources.ts';
import { mayServiceAccount } from '../../operator/platform/kube/access.ts';
import { connect } from '../../operator/platform/kube/client.ts';
import { Election, type ElectionOptions } from '../../operator/platform/kube/election.ts';
import { systemClock } from '../../operator/platform/runtime/clock.ts';
import { FaultProxy } from '../faults/proxy.ts';
import { rule } from '../support/controllers-target.ts';
import {
  applyAll,
  consistently,
  createNamespace,
  eventually,
  get,
  labDir,
  onCleanup,
  ref,
  remove,
  serviceAccount,
} from '../support/index.ts';
import { silentLog, tokenOf } from '../support/watching.ts';
import http from 'node:http';
import net, { type AddressInfo } from 'node:net';
import { addAbortSignal } from 'node:stream';
import path from 'node:path';

const folder = mkdtempSync(path.join(tmpdir(), 'watch-client-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function client(user?: object, cluster?: object) {
  const proxy = await FaultProxy.start();
  return { proxy, kube: await connect({ kubeconfig: proxy.kubeconfig(user, cluster) }) };
}

describe.concurrent('the client', () => {
  test('writes under our name, and spares the successor of a deleted object', async ({ expect }) => {
    const { kube, proxy } = await client();
    const name = { namespace: await createNamespace('client'), name: 'a' };
    const first = await kube.create(CONFIGMAPS, { metadata: name, data: { a: 'é' } });
    const applied = await kube.patch(
      CONFIGMAPS,
      name,
      { ...ref('ConfigMap'), metadata: name, data: { a: '2' } },
      { type: 'apply' },
    );
    expect(applied.metadata.managedFields?.map(({ manager }) => manager)).toContain('watchpolicy');
    await expect(kube.replace(CONFIGMAPS, first)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await kube.delete(CONFIGMAPS, name, first.metadata.uid);
    expect(await kube.get(CONFIGMAPS, name)).toBeUndefined();
    await kube.create(CONFIGMAPS, { metadata: name });
    await kube.delete(CONFIGMAPS, name, first.metadata.uid);
    expect(await kube.get(CONFIGMAPS, name)).toBeDefined();
    expect(await kube.text('/version', 1)).toBe('{');
    expect(new Set(proxy.requests.map(({ headers }) => headers['user-agent']))).toEqual(new Set(['watchpolicy']));
  });

  test('repeats a write after 429 only, and asks the fence again first', async ({ expect }) => {
    const { kube, proxy } = await client();
    const namespace = await createNamespace('client');
    let leading = true;
    const write = () => kube.fenced(() => leading).create(CONFIGMAPS, { metadata: { generateName: 'a' } }, namespace);
    const refusals = [{ code: 503 }, { code: 429, retryAfterSeconds: 1 }];
    proxy.intercept({ before: () => refusals.shift() });
    await expect(write()).rejects.toMatchObject({ code: 503 });
    await write();
    expect(proxy.requests).toHaveLength(3);
    proxy.intercept({ before: () => ((leading = false), { code: 429 }) });
    await expect(write()).rejects.toThrow('no longer the leader');
    expect(proxy.requests).toHaveLength(4);
  });

  test('survives a body that is aborted unread, half read or just as it ends', async ({ expect }) => {
    const { kube } = await client();
    for (const path of ['/version', '/api/v1/namespaces?watch=1']) {
      for (const moment of ['unread', 'readable', 'data', 'loop']) {
        const stop = new AbortController();
        const body = addAbortSignal(stop.signal, await kube.stream(path));
        const closed = new Promise((resolve) => body.once('close', resolve));
        if (moment === 'unread') stop.abort();
        else if (moment !== 'loop') body.once(moment, () => (body.read(), stop.abort()));
        else for await (const _ of body) break;
        await closed;
        stop.abort();
      }
    }
    // An uncaught error would fail the run.
    expect(await kube.request('GET', '/version')).toHaveProperty('gitVersion');
  });

  test('gives up at its deadline, and does not trust the pool afterwards', async ({ expect }) => {
    const { kube, proxy } = await client();
    await Promise.all([1, 2, 3].map(() => kube.request('GET', '/version')));
    const heal = proxy.partition();
    await expect(kube.request('GET', '/version', { timeoutMs: 500 })).rejects.toThrow('did not answer GET /version');
    heal();
    expect(await kube.request('GET', '/version')).toHaveProperty('gitVersion');
  });

  for (const source of ['tokenFile', 'exec']) {
    test(`takes up a rotated token from ${source} as soon as the old one is refused`, async ({ expect }) => {
      const namespace = await createNamespace('client');
      const file = path.join(folder, source);
      const rotate = async (account: string) => {
        await applyAll([ref('ServiceAccount', namespace, account)]);
        const token = await tokenOf(namespace, account);
        writeFileSync(file, source === 'exec' ? JSON.stringify({ status: { token } }) : `${token}\n`);
        return token;
      };
      const old = await rotate('old');
      const { kube, proxy } = await client(
        source === 'exec' ? { exec: { command: 'cat', args: [file] } } : { tokenFile: file },
      );
      const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
      const whoAmI = async () =>
        (await kube.request<any>('POST', `/apis/${body.apiVersion}/selfsubjectreviews`, { body })).status.userInfo
          .username;
      expect(await whoAmI()).toMatch(/:old$/);
      await rotate('new');
      proxy.refuse({ code: 401 }, ({ headers }) => headers.authorization === `Bearer ${old}`);
      expect(await whoAmI()).toMatch(/:new$/);
    });
  }

  test('takes up a replaced CA', async ({ expect }) => {
    const file = path.join(folder, 'ca.crt');
    writeFileSync(file, rootCertificates[0]!);
    const { kube } = await client(undefined, { 'certificate-authority': file });
    await expect(kube.request('GET', '/version')).rejects.toThrow('certificate');
    copyFileSync(path.join(labDir(), 'certs/apiserver.crt'), file);
    expect(await eventually(() => kube.request('GET', '/version'))).toHaveProperty('gitVersion');
  });

  test("goes through the cluster's proxy-url, and keeps the tunnel", async ({ expect }) => {
    const tunnels: net.Socket[] = [];
    const gate = http.createServer().on('connect', (_request, socket) => {
      const upstream = net.connect(443, '10.96.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket
        .on('error', () => {})
        .pipe(upstream.on('error', () => {}))
        .pipe(socket);
      tunnels.push(upstream);
    });
    await once(gate.listen(0, '127.0.0.1').unref(), 'listening');
    onCleanup(() => tunnels.forEach((tunnel) => tunnel.destroy()));
    const proxyUrl = `http://127.0.0.1:${(gate.address() as AddressInfo).port}`;
    const { kube } = await client(undefined, { server: 'https://10.96.0.1', 'proxy-url': proxyUrl });
    for (const _ of [1, 2, 3]) expect(await kube.request('GET', '/version')).toHaveProperty('gitVersion');
    expect(tunnels).toHaveLength(1);
  });

  test("asks about a ServiceAccount's rights, its groups' included, with a Role alone", async ({ expect }) => {
    const namespace = await createNamespace('client');
    const reviews = rule('authorization.k8s.io', ['localsubjectaccessreviews'], ['create']);
    const [, role, binding] = serviceAccount({ namespace, name: 'all', rules: [rule('', ['pods'], ['list'])] });
    const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${namespace}` }];
    await applyAll([...serviceAccount({ namespace, name: 'us', rules: [reviews] }), role!, { ...binding!, subjects }]);
    const { kube } = await client({ token: await tokenOf(namespace, 'us') });
    const account = { namespace, name: 'default' };
    const listPods = { verb: 'list', group: '', resource: 'pods', namespace };
    await eventually(() => mayServiceAccount(kube, account, listPods));
    expect(await mayServiceAccount(kube, account, { ...listPods, verb: 'delete' })).toBe(false);
  });
});

describe.concurrent('the election', () => {
  const timing = { leaseMs: 8000, actMs: 6000, renewMs: 500, pollMs: 300 };

  async function replicas(options: Partial<ElectionOptions> = {}) {
    const namespace = await createNamespace('election');
    const history: string[] = [];
    const join = async (identity: string, own: Partial<ElectionOptions> = {}) => {
      const { kube, proxy } = await client();
      const onLead = () => history.push(`+${identity}`);
      const onLose = () => history.push(`-${identity}`);
      const base = { kube, clock: systemClock, log: silentLog, namespace, name: 'lease', identity, onLead, onLose };
      const election = new Election({ ...base, timing, ...own });
      onCleanup(() => election.release());
      return { leading: () => election.leading(), release: () => election.release(), proxy };
    };
    const a = await join('a', options);
    await eventually(a.leading);
    const b = await join('b');
    await eventually(() => b.proxy.requests.length > 1);
    return { a, b, history, lease: ref('Lease', namespace, 'lease') };
  }

  test('passes on a released Lease without waiting for it to expire', async ({ expect }) => {
    const { a, b, history, lease } = await replicas({ timing: { ...timing, leaseMs: 600_000, actMs: 60_000 } });
    expect(b.proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
    await a.release();
    await eventually(b.leading);
    expect(history).toEqual(['+a', '-a', '+b']);
    expect((await get(lease)).spec).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
  });

  test('stops a leader that is cut off before another starts, and lets it contend again', async ({ expect }) => {
    const { a, b, history } = await replicas();
    const heal = a.proxy.partition();
    await eventually(b.leading);
    expect(history).toEqual(['+a', '-a', '+b']);
    heal();
    await b.release();
    await eventually(a.leading);
  });

  test('ends a term at once after a freeze, and starts a new one', async ({ expect }) => {
    let frozenMs = 0;
    const { a, history } = await replicas({ clock: { ...systemClock, now: () => systemClock.now() + frozenMs } });
    frozenMs = timing.actMs;
    expect(a.leading()).toBe(false);
    await eventually(a.leading);
    expect(history).toEqual(['+a', '-a', '+a']);
  });

  test('keeps one leader when the Lease is deleted', async ({ expect }) => {
    const { a, b, lease } = await replicas({ timing: { ...timing, leaseMs: 600_000, actMs: 60_000, renewMs: 2000 } });
    await remove(lease);
    await consistently(() => a.leading() && !b.leading(), 3000, 20);
    await eventually(async () => expect((await get(lease)).spec.holderIdentity).toBe('a'));
  });
});
