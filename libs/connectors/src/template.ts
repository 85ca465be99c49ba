export type Values = Record<string, string | undefined>;

const PLACEHOLDER = /\{\{(\w+)\}\}/g;
const ONLY_WITHOUT = / *# \{\{no (\w+)\}\}$/;

/**
 * Fills each `{{name}}`, escaped for double quotes. A line whose placeholder has no value is left out,
 * with the lines indented under it. One that ends in `# {{no name}}` is kept only if that has no value.
 */
export function fill(template: string, values: Values): string {
  const kept: string[] = [];
  let leftOutAt = Infinity;
  for (const line of template.split(/\r?\n/)) {
    const indent = line.search(/\S/);
    if (indent > leftOutAt) continue;
    const unwanted = ONLY_WITHOUT.exec(line)?.[1];
    const isLeftOut =
      (unwanted !== undefined && values[unwanted] !== undefined) ||
      [...line.matchAll(PLACEHOLDER)].some(([, name = '']) => values[name] === undefined);
    leftOutAt = isLeftOut ? indent : Infinity;
    if (!isLeftOut) kept.push(line.replace(ONLY_WITHOUT, ''));
  }
  return kept.join('\n').replace(PLACEHOLDER, (_, name: string) => JSON.stringify(values[name]).slice(1, -1));
}
