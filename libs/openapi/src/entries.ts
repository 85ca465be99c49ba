import { type Document, follow, type Mapping, mappingOf, textOf, Unusable } from './document.js';

/** One method of one path. */
export interface Entry {
  /** In upper case, or `*` for a path whose operations cannot be read at all. */
  method: string;
  path: string;
  item: Mapping;
  operation: Mapping;
  operationId?: string;
  /** Why it cannot be read. */
  fault?: string;
}

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace']);

/** Every operation, in the document's order. Azure keeps the paths that have a query under `x-ms-paths`. */
export function entriesOf(document: Document): Entry[] {
  const { paths, 'x-ms-paths': more } = document.root;
  const entered = (method: string, path: string, value: unknown, next: (to: Mapping) => Entry[]): Entry[] => {
    try {
      return next(follow(document, value));
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      return [{ method, path, item: {}, operation: {}, fault: error.message }];
    }
  };
  const ofItem = (path: string, item: Mapping): Entry[] =>
    Object.keys(item)
      .filter((key) => METHODS.has(key))
      .flatMap((key) =>
        entered(key.toUpperCase(), path, item[key], (operation) => [
          { method: key.toUpperCase(), path, item, operation, operationId: idOf(operation) },
        ]),
      );
  return entered('*', '*', paths, (listed) =>
    Object.entries({ ...listed, ...mappingOf(more) })
      .filter(([path]) => !path.startsWith('x-'))
      .flatMap(([path, declared]) => entered('*', path, declared, (item) => ofItem(path, item))),
  );
}

function idOf({ operationId }: Mapping): string | undefined {
  return (typeof operationId === 'number' ? String(operationId) : textOf(operationId)) || undefined;
}
