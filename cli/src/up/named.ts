import { isScalar, parseDocument, visit } from 'yaml';
import type { Sources } from '#libs/workspace';

/** Every value that workspace.yaml gives to `key`, even if the file has mistakes. */
export function namedIn(sources: Sources, key: 'secret'): string[] {
  const values: string[] = [];
  visit(parseDocument(sources['workspace.yaml'] ?? ''), {
    Pair(_, pair) {
      if (isScalar(pair.key) && pair.key.value === key && isScalar(pair.value))
        values.push(String(pair.value.value));
    },
  });
  return values;
}
