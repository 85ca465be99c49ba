/** The part of a value that policies look at. With no flag and no attributes, only that it is there. */
export interface Reads {
  /** The value itself is used, so all of it matters. */
  whole: boolean;
  attributes: Map<string, Reads>;
}

/** One place in `context.args` that a policy looks at. */
export interface Access {
  path: string[];
  whole: boolean;
  /** The whole number that it is compared with, if that is all that is done with it here. */
  against?: number;
}

export function readsOf(accesses: Access[]): Reads {
  const root: Reads = { whole: false, attributes: new Map() };
  for (const { path, whole } of accesses) {
    let reads = root;
    for (const name of path) {
      const next = reads.attributes.get(name) ?? { whole: false, attributes: new Map() };
      reads.attributes.set(name, next);
      reads = next;
    }
    reads.whole ||= whole;
  }
  return root;
}

export const WHOLE: Reads = readsOf([{ path: [], whole: true }]);
