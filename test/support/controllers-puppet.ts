import assert from 'node:assert/strict';
import fs from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import {
  HTTP_PORT,
  type Faults,
  type PuppetKind,
  type PuppetState,
  type Settings,
} from '../controllers/puppet/settings.ts';
import { scratchDir } from '../lab/oci.ts';
import { crdFor, deploymentRule, groupOf, installCrd, leaseRule, rule, TestController } from './controllers-target.ts';
import { importImage } from './images.ts';
import { apply, applyAll, ref, type Ref } from './objects.ts';
import { repoRoot, run } from './process.ts';
import { deployment, rolledOut, serviceAccount } from './workloads.ts';

export interface PuppetOptions extends Omit<Settings, 'group' | 'kinds' | 'lease' | 'tls'> {
  namespace: string;
  /** Of its Deployment, ServiceAccount, Role and Lease. Default: puppet. */
  name?: string;
  /** Default: Widget. */
  kinds?: PuppetKind[];
  replicas?: number;
  lease?: Omit<NonNullable<Settings['lease']>, 'name'>;
  secureMetrics?: boolean;
  /** Its rights on its own kinds. Default: all. */
  verbs?: string[];
  /** Grants them in every namespace. `allNamespaces` implies it. */
  clusterWide?: boolean;
  /** Merged into the container, except that `env` is appended. */
  container?: { env?: object[]; [field: string]: unknown };
  /** Edits the Deployment before it is applied. */
  customize?: (deployment: any) => void;
  /** False for a puppet that will not become Ready. */
  wait?: boolean;
}

let image: Promise<string> | undefined;

/** Bundled, since stripping types would be most of the cost of each start. */
async function buildImage(): Promise<string> {
  const entryPoints = [path.join(repoRoot, 'test/controllers/puppet/main.ts')];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', format: 'esm', write: false });
  const files = { '/puppet.mjs': { content: outputFiles[0]!.text } };
  return importImage({ name: 'puppet', base: 'node', files, entrypoint: ['node', '/puppet.mjs'], user: '65532:65532' });
}

export function puppetImage(): Promise<string> {
  return (image ??= buildImage());
}

/** Self-signed for localhost, as controller-runtime's is by default. */
async function selfSignedCertificate(): Promise<{ key: string; cert: string }> {
  await using scratch = await scratchDir();
  const keyFile = path.join(scratch.path, 'key.pem');
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', keyFile];
  const cert = await run('openssl', ['req', '-x509', ...newKey, '-subj', '/CN=localhost']);
  return { key: await fs.readFile(keyFile, 'utf8'), cert };
}

function accountsFor(options: PuppetOptions, name: string): Ref[] {
  const { namespace, verbs, secureMetrics } = options;
  const rules = [rule(groupOf(namespace), ['*'], verbs), leaseRule];
  if (options.kinds?.some((kind) => kind.ownsDeployment)) rules.push(deploymentRule);
  const clusterWide = Boolean(options.clusterWide ?? options.allNamespaces);
  const reviews = [
    rule('authentication.k8s.io', ['tokenreviews'], ['create']),
    rule('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
  ];
  if (clusterWide) return serviceAccount({ namespace, name, rules: [...rules, ...reviews], clusterWide });
  const reviewer = secureMetrics ? serviceAccount({ namespace, name, rules: reviews, clusterWide: true }) : [];
  return [...serviceAccount({ namespace, name, rules }), ...reviewer];
}

/** For a test that installs the puppet in its own way, such as through Helm. */
export async function puppetManifests(
  options: PuppetOptions,
): Promise<{ crds: Ref[]; accounts: Ref[]; deployment: Ref }> {
  const {
    namespace,
    name = 'puppet',
    kinds = [{ kind: 'Widget' }],
    replicas = 1,
    lease,
    container,
    customize,
    ...rest
  } = options;
  const group = groupOf(namespace);
  const tls = options.secureMetrics ? await selfSignedCertificate() : undefined;
  const env = [
    { name: 'PUPPET', value: JSON.stringify({ ...rest, group, kinds, tls, lease: lease && { name, ...lease } }) },
    { name: 'PUPPET_LASTING', valueFrom: { configMapKeyRef: { name, key: 'faults', optional: true } } },
    ...(container?.env ?? []),
  ];
  // Generous limits: a probe that failed under load would look like a fault that no test asked for.
  const httpGet = { path: '/readyz', port: HTTP_PORT };
  const readinessProbe = { httpGet, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 5 };
  const workload = deployment({
    namespace,
    name,
    replicas,
    image: await puppetImage(),
    container: { readinessProbe, ...container, env },
    pod: { serviceAccountName: name },
  });
  customize?.(workload);
  const crds = kinds.map(({ kind, statusSubresource }) => crdFor(group, kind, statusSubresource));
  return { crds, accounts: accountsFor(options, name), deployment: workload };
}

async function ask(pod: any, route: string, body?: Faults): Promise<any> {
  const response = await fetch(
    `http://${pod.status.podIP}:${HTTP_PORT}${route}`,
    body && { method: 'POST', body: JSON.stringify(body) },
  );
  assert(response.ok, `${route} answered ${response.status}`);
  return response.json();
}

export class Puppet extends TestController {
  /** Switches faults in one pod, or in all. A restart cures them. */
  async set(faults: Faults, onlyPod?: Ref): Promise<void> {
    await Promise.all((onlyPod ? [onlyPod] : await this.pods()).map((pod) => ask(pod, '/faults', faults)));
  }

  /** The faults with which each later process starts. */
  async setAtStart(faults: Faults): Promise<void> {
    await apply({ ...ref('ConfigMap', this.namespace, this.name), data: { faults: JSON.stringify(faults) } });
  }

  /** What its first pod has seen since it started. */
  async state(): Promise<PuppetState> {
    return ask((await this.pods())[0], '/state');
  }
}

/** Installs the puppet with its CRDs and rights, and waits until it is Ready. */
export async function deployPuppet(options: PuppetOptions): Promise<Puppet> {
  const { crds, accounts, deployment } = await puppetManifests(options);
  await Promise.all([...crds.map(installCrd), applyAll(accounts)]);
  await apply(deployment);
  if (options.wait !== false) await rolledOut(deployment, { timeoutMs: 120_000 });
  return new Puppet(options.namespace, options.name ?? 'puppet', options.kinds?.[0]?.kind ?? 'Widget');
}
