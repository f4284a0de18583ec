// Resolves a policy's kinds to what can be watched, and says why the rest cannot.
import type { KindRule, Selector } from '../api/kind-schema.ts';
import { objectKey } from '../api/objects.ts';
import type { PolicySpec } from '../api/policy-schema.ts';
import { NAMESPACES, type Resource } from '../api/resources.ts';
import { kindFacts, withKinds } from '../model/kind-facts.ts';
import { objectFilters } from '../model/object-filters.ts';
import { ALL_NAMESPACES, mayReadIn } from '../model/reach.ts';
import { describeMissingRule } from '../model/rights.ts';
import type { Target } from '../model/target.ts';
import { earliest, NEVER, plus, type Monotonic } from '../model/time.ts';
import type { WatchedKind } from '../model/watched-kind.ts';
import type { Cache } from '../platform/kube/watch/cache.ts';
import type { Platform } from '../platform/platform.ts';
import type { Wake } from '../platform/runtime/queue.ts';
import { controllerScope } from '../profiles/scope.ts';
import type { TargetAccess } from './access.ts';
import type { PolicyContext } from './context.ts';
import { FailedObjects } from './failed-objects.ts';
import type { KindLookup } from './kind-lookup.ts';
import { NamespaceSelection } from './namespaces.ts';
import { missingKind, watchProblem, type Problem } from './problems.ts';
import { scopeOfKind } from './scope.ts';

/** How often a kind that the policy names, and one that only its profile names, is looked for while missing. */
const NAMED_POLL_MS = 3000;
const PROFILE_POLL_MS = 30_000;
const MAX_DENIALS_SHOWN = 4;

export interface ObservedKinds extends Pick<PolicyContext, 'kinds' | 'denied' | 'blind'> {
  /** Those in force: the policy's, or else the profile's that are installed. */
  rules: KindRule[];
  problems: Problem[];
  deadline: Monotonic;
}

interface Entry {
  kind: WatchedKind;
  /** Keeps nothing: it tells whether the shared watch is live. */
  probe: Cache<never>;
  failed: FailedObjects;
}

/** What one call of `observe` has found so far. */
interface Gathered extends Pick<ObservedKinds, 'denied' | 'problems'> {
  wanted: Map<string, (failed: FailedObjects) => WatchedKind>;
  selections: Set<NamespaceSelection>;
}

export class KindObserver {
  readonly #platform: Platform;
  readonly #served: KindLookup;
  readonly #wake: Wake;
  readonly #selections = new Map<string, NamespaceSelection>();
  #entries = new Map<string, Entry>();

  constructor(platform: Platform, served: KindLookup, wake: Wake) {
    this.#platform = platform;
    this.#served = served;
    this.#wake = wake;
  }

  async observe(spec: PolicySpec, target: Target, access: TargetAccess): Promise<ObservedKinds> {
    const found: Gathered = { wanted: new Map(), selections: new Set(), denied: [], problems: [] };
    const { denied, problems } = found;
    const pollMs = spec.kinds ? NAMED_POLL_MS : PROFILE_POLL_MS;
    const rules: KindRule[] = [];
    let deadline = NEVER;
    for (const asked of withKinds(spec, target.profile).kinds) {
      const resource = await this.#served[spec.kinds ? 'resolve' : 'resolveAnyVersion'](asked, pollMs);
      const rule = resource && !spec.kinds ? { ...asked, apiVersion: resource.apiVersion } : asked;
      if (resource || spec.kinds) rules.push(rule);
      if (resource) await this.#gather(found, { rule, resource, target, access });
      else deadline = plus(this.#platform.clock.now(), pollMs);
      if (!resource && spec.kinds) problems.push(missingKind(rule));
    }
    if (rules.length === 0) problems.push(noKinds(target));
    for (const { request } of denied.slice(0, MAX_DENIALS_SHOWN)) {
      problems.push({ reason: 'TargetForbidden', message: describeMissingRule(access.account, request) });
    }
    if (denied.length > MAX_DENIALS_SHOWN) {
      problems.push({
        reason: 'TargetForbidden',
        message: `It lacks ${denied.length - MAX_DENIALS_SHOWN} more rules.`,
      });
    }

    const entries = [...this.#keepOnly(found)];
    for (const { kind, failed } of entries) {
      deadline = earliest(deadline, await failed.dropDeleted(this.#platform, kind.resource));
    }
    problems.push(...entries.flatMap(entryProblems));
    const states = [...entries.map(({ probe }) => probe), ...found.selections].map((watch) => watch.state());
    const blind = states.some((state) => !state.live && state.fault !== 'KindMissing');
    return { rules, kinds: entries.map(({ kind }) => kind), denied, blind, problems, deadline };
  }

  close(): void {
    this.#keepOnly({ wanted: new Map(), selections: new Set() });
  }

  async #gather(
    found: Gathered,
    { rule, resource, target, access }: { rule: KindRule; resource: Resource; target: Target; access: TargetAccess },
  ): Promise<void> {
    const { config } = this.#platform;
    const outOfScope = (message: string): void => void found.problems.push({ reason: 'OutOfScope', message });
    if (config.namespaceScoped && !resource.namespaced)
      return outOfScope(`${rule.kind} is cluster-scoped, which a namespace-scoped install cannot watch.`);
    if (config.namespaceScoped && rule.namespaceSelector)
      return outOfScope(
        `A namespace-scoped install cannot follow the namespaceSelector of ${rule.kind}. Use namespaces.`,
      );

    const selection = resource.namespaced ? this.#select(found, rule.namespaceSelector) : undefined;
    const selected = selection?.names();
    if (selection && !selected) return;
    const scope = await scopeOfKind(config, access, { rule, resource, target, selected });
    found.denied.push(...scope.denied.map((request) => ({ rule, request })));
    const hidden = (rule.namespaces ?? []).filter((name) => name !== ALL_NAMESPACES && !mayReadIn(config, name));
    const none = scope.namespaces?.length === 0;
    if (scope.partlyHidden && (hidden.length > 0 || none)) {
      const where = hidden.join(', ') || 'the namespaces that the controller handles';
      outOfScope(`The operator may not read ${rule.kind} in ${where}. Add them to the Helm value readNamespaces.`);
    }
    if (none) return;

    const { namespaces, known: scopeKnown, partlyHidden } = scope;
    const fixed = { rule, resource, facts: kindFacts(target.profile, rule), namespaces, scopeKnown, partlyHidden };
    const selector = rule.selector ?? controllerScope(target.profile, target.container, target.key.namespace).selector;
    found.wanted.set(JSON.stringify([fixed, selector, selection?.revision]), (failed) => {
      let failures = 0;
      const filters = objectFilters(fixed.facts, [selector], () => failures++);
      const counts: WatchedKind['counts'] = (object) => {
        failures = 0;
        const verdict = (selection?.has(object.metadata.namespace ?? '') ?? true) && filters.counts(object);
        if (failures > 0 || failed.any) failed.note(objectKey(object.metadata), failures > 0);
        return verdict;
      };
      return { ...fixed, ...filters, counts };
    });
  }

  #select(found: Gathered, selector: Selector | undefined): NamespaceSelection | undefined {
    if (!selector) return undefined;
    const key = JSON.stringify(selector);
    const selection = this.#selections.getOrInsertComputed(
      key,
      () => new NamespaceSelection(this.#platform.watches, selector, this.#wake),
    );
    found.selections.add(selection);
    const problem = watchProblem(NAMESPACES, selection.state());
    if (problem) found.problems.push(problem);
    return selection;
  }

  #keepOnly({ wanted, selections }: Pick<Gathered, 'wanted' | 'selections'>): Iterable<Entry> {
    const before = this.#entries;
    this.#entries = new Map([...wanted].map(([key, create]) => [key, before.get(key) ?? this.#open(create)]));
    for (const [key, { probe }] of before) if (!wanted.has(key)) probe.close();
    for (const [key, selection] of this.#selections) {
      if (selections.has(selection)) continue;
      selection.close();
      this.#selections.delete(key);
    }
    return this.#entries.values();
  }

  #open(create: (failed: FailedObjects) => WatchedKind): Entry {
    const failed = new FailedObjects(this.#wake);
    const kind = create(failed);
    const probe = this.#platform.watches.cache<never, never>({
      kind: kind.resource,
      namespaces: kind.namespaces,
      metadataOnly: true,
      digest: () => undefined,
      onState: () => this.#wake(),
    });
    return { kind, probe, failed };
  }
}

function noKinds({ profile: { name, kinds = [] } }: Target): Problem {
  if (kinds.length === 0)
    return { reason: 'NoKinds', message: `spec.kinds: name the controller's kinds, as the profile ${name} has none.` };
  const names = kinds.map(({ kind }) => kind).join(', ');
  return {
    reason: 'KindMissing',
    message: `No kind of the profile ${name} is installed (${names}). Install the controller's CRDs; the policy then starts by itself.`,
  };
}

function entryProblems({ kind, probe, failed }: Entry): Problem[] {
  const problem = watchProblem(kind.resource, probe.state());
  if (problem) return [problem];
  const message = `ignoreWhen fails on some ${kind.rule.kind} objects, so they are not judged. Test for optional fields with has(), and keep loops short.`;
  return failed.any ? [{ reason: 'ExpressionFails', message }] : [];
}
