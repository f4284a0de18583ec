import { beforeAll, expect, test } from 'vitest';
import { readyPolicies } from '../../scripts/generate-controllers.ts';
import { api, createNamespace, installCrds } from '../support/index.ts';

let namespace;

beforeAll(async () => {
  await installCrds();
  namespace = await createNamespace('ready');
});

test.each(await readyPolicies())('the API server accepts $policy.metadata.name of $file whole', async ({ policy }) => {
  const path = `/apis/${policy.apiVersion}/namespaces/${namespace}/watchpolicies?dryRun=All&fieldValidation=Strict`;
  const stored = await api('POST', path, { body: { ...policy, metadata: { ...policy.metadata, namespace } } });
  expect(stored.spec).toMatchObject(policy.spec);
});
