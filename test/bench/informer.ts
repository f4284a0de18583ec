// The baseline: client-node's informer with empty handlers. Arguments: API group and plural.
import { CustomObjectsApi, KubeConfig, makeInformer } from '@kubernetes/client-node';

const [group = '', plural = ''] = process.argv.slice(2);
const config = new KubeConfig();
config.loadFromFile(process.env['KUBECONFIG'] ?? '');
const client = config.makeApiClient(CustomObjectsApi);
const list = () => client.listClusterCustomObject({ group, version: 'v1', plural });
const informer = makeInformer(config, `/apis/${group}/v1/${plural}`, list);
informer.on('add', () => {});
informer.on('update', () => {});
informer.on('error', (error) => {
  // It has stopped for good, and would look very cheap.
  console.error(error);
  process.exit(1);
});
await informer.start();
console.log('cache synced');
