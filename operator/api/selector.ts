import type { V1LabelSelector } from '@kubernetes/client-node';

export function matchesSelector(selector: V1LabelSelector | undefined, labels: Record<string, string> = {}): boolean {
  if (!selector) return true;
  for (const key in selector.matchLabels) if (labels[key] !== selector.matchLabels[key]) return false;
  return (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}

/** The selector as the `labelSelector` of a request. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector): string {
  const requirements = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...requirements].join(',');
}

/** The field selector for one object. Some kinds allow its own punctuation in a name. */
export function selectName(name: string): string {
  return `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`;
}
