import { type ListedTool, oncePer } from '#libs/contracts';
import type { Catalog } from './catalog.js';
import { FIELDS } from './subject.js';
import { wordsOf } from './words.js';

/**
 * A catalog as one caller sees it. Every statistic is taken over the visible entries alone, so a search
 * gives what it would if the others had never been there.
 */
export interface View extends Catalog {
  /** By entry, 1 or 0. */
  visible: Uint8Array;
  size: number;
  /** By field, over the entries that have it. */
  meanLengths: number[];
  /** The number of entries, by connection. */
  sizes: Map<string, number>;
  /** By name word, the number of entries that have it. */
  nameWordUses: Uint32Array;
  connectionWords: Set<string>;
}

/** A capability is visible where one of its tools is. */
export const viewOf = oncePer((catalog: Catalog) =>
  oncePer((tools: ReadonlySet<ListedTool>): View => {
    const ids = new Set([...tools].map(({ id }) => id));
    const visible = Uint8Array.from(catalog.entries, ({ id, capability }) =>
      Number(capability ? capability.bindings.some(({ tool }) => ids.has(tool)) : ids.has(id)),
    );
    const seen = catalog.entries.filter((_, index) => visible[index]);
    const meanLengths = FIELDS.map((_, field) => {
      const lengths = seen.map((entry) => entry.lengths[field] ?? 0).filter(Boolean);
      return lengths.reduce((sum, length) => sum + length, 0) / lengths.length || 1;
    });
    const sizes = new Map<string, number>();
    const nameWordUses = new Uint32Array(catalog.nameWordCount);
    for (const { connection, nameWords } of seen) {
      sizes.set(connection, (sizes.get(connection) ?? 0) + 1);
      for (const { index } of nameWords) nameWordUses[index] = (nameWordUses[index] ?? 0) + 1;
    }
    const connectionWords = new Set([...sizes.keys()].flatMap(wordsOf));
    return { ...catalog, visible, size: seen.length, meanLengths, sizes, nameWordUses, connectionWords };
  }),
);
