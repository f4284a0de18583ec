export const GROUP = 'watchpolicy.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;

/** The field manager and User-Agent of every write of ours, so that none counts as progress or churn. */
export const FIELD_MANAGER = 'watchpolicy';
export const FINALIZER = `${GROUP}/restore`;
/** The annotation that wakes an object, unless its profile or policy names another. */
export const NUDGE_ANNOTATION = `${GROUP}/nudged-at`;
export const POLICY_LABEL = `${GROUP}/policy`;

/** On each of our CRDs: the release that it came with. */
export const CRD_VERSION_ANNOTATION = `${GROUP}/version`;
/** Where a client-side `kubectl apply` keeps its manifest. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
