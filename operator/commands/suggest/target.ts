// Finds the workload and the kinds that the user means.
import type { Workload } from '../../api/objects.ts';
import { DAEMONSETS, DEPLOYMENTS, STATEFULSETS, WORKLOADS, type Resource } from '../../api/resources.ts';
import { resourceName } from '../../model/grants.ts';
import { didYouMean } from '../../platform/input/near-miss.ts';
import { recognise } from '../../profiles/recognise.ts';
import { claimWithin, watchReach } from '../../target/discovery/claims.ts';
import { describeWorkload, withRights, type ClusterFacts } from '../../target/discovery/controllers.ts';
import { ClusterReader } from '../survey/reader.ts';
import { survey, type Survey } from '../survey/survey.ts';

export interface Choice {
  container?: string;
  profile?: string;
  kind?: string[];
}

const SHORT_NAMES: Record<string, Resource> = { deploy: DEPLOYMENTS, sts: STATEFULSETS, ds: DAEMONSETS };

/** The spellings that kubectl takes, but for short names. */
function spellings(resource: Resource): string[] {
  const qualified = resourceName(resource);
  const singular = resource.kind.toLowerCase();
  return [resource.plural, singular, qualified, qualified.replace(resource.plural, singular)];
}

async function findWorkload(reader: ClusterReader, argument: string): Promise<Workload> {
  const { kube, home: namespace } = reader;
  const slash = argument.indexOf('/');
  const [type, name] = [argument.slice(0, Math.max(0, slash)).toLowerCase(), argument.slice(slash + 1)];
  const resources = Object.values(WORKLOADS).filter(
    (resource) => slash < 0 || SHORT_NAMES[type] === resource || spellings(resource).includes(type),
  );
  if (resources.length === 0) throw new Error(`${argument} is not a deployment, statefulset or daemonset`);

  for (const resource of resources) {
    const workload = await kube.get<Workload>(resource, { namespace, name });
    if (workload) return workload;
  }
  const lists = resources.map((resource) =>
    reader.collect(resource, ({ metadata }) => metadata.name, { namespace, metadataOnly: true }),
  );
  const names = (await Promise.all(lists)).flat();
  throw new Error(
    `there is no workload ${argument} in namespace ${namespace}${didYouMean(name, names) || '; choose another with -n'}`,
  );
}

function findKind(served: Resource[], name: string): Resource {
  const [resource, other] = served.filter((candidate) => spellings(candidate).includes(name.toLowerCase()));
  if (!resource) throw new Error(`the cluster serves no kind ${name}${didYouMean(name, served.flatMap(spellings))}`);
  if (other && resourceName(resource) !== name) {
    throw new Error(`${name} is ambiguous; give its group, as in ${resourceName(resource)} or ${resourceName(other)}`);
  }
  return resource;
}

/** The named workload is taken to be a controller, whatever it looks like. */
export async function surveyOne(
  reader: ClusterReader,
  cluster: ClusterFacts,
  argument: string,
  choice: Choice,
): Promise<Survey> {
  const workload = await findWorkload(reader, argument);
  const recognition = recognise(cluster.profiles, workload.spec.template.spec, choice);
  if (!recognition.found) throw new Error(recognition.message.replace('set spec.target.container', 'set --container'));
  const controller = withRights(describeWorkload(workload, recognition), cluster);
  const found = await survey(reader, cluster, reader.home, ({ metadata }) =>
    metadata.uid === workload.metadata.uid ? controller : undefined,
  );
  if (choice.profile) controller.profile = recognition.profile;
  if (!choice.kind) return { ...found, controllers: [controller] };

  const resources = [...new Set(choice.kind.map((name) => findKind(cluster.served, name)))];
  const claims = await Promise.all(
    resources.map((each) => claimWithin(reader.previews, controller, each, watchReach(controller, each))),
  );
  return { ...found, controllers: [controller], claims: claims.filter((claim) => claim !== undefined) };
}
