import assert from 'node:assert/strict';
import { consistencySpans, hashesIn, inclusionSpans, rootOf, type Span, subtreesOf } from '#libs/ledger';
import type { Database } from './database.js';

/** A leaf, with its inclusion proof in base64. */
export interface Proven {
  position: number;
  leaf: string;
  proof: string[];
}

// Each position costs a parameter for each level of the tree at worst, and SQLite takes 32,766.
const POSITIONS_PER_QUERY = 256;

/** Builds proofs from the subtree roots stored with the leaves: one query, of about 2 log₂(size) rows at most. */
export class LedgerProofs {
  constructor(private readonly database: Database) {}

  /** The leaves at `positions`, each proven to be in the tree of the first `size`. */
  async inclusion(workspace: string, positions: number[], size: number): Promise<Proven[]> {
    const proven: Proven[] = [];
    for (let from = 0; from < positions.length; from += POSITIONS_PER_QUERY) {
      const some = positions.slice(from, from + POSITIONS_PER_QUERY);
      assert(some.every((position) => position < size));
      const spans = some.map((position) => inclusionSpans(position, size));
      const { leafAt, rootOfSpan } = await this.fetch(workspace, spans.flat(), some);
      for (const [at, position] of some.entries())
        proven.push({ position, leaf: leafAt(position), proof: (spans[at] as Span[]).map(rootOfSpan) });
    }
    return proven;
  }

  /** Proves that the first `from` leaves begin the first `to`. */
  async consistency(workspace: string, from: number, to: number): Promise<string[]> {
    assert(from <= to);
    if (from === 0 || from === to) return [];
    const spans = consistencySpans(from, to);
    return spans.map((await this.fetch(workspace, spans)).rootOfSpan);
  }

  private async fetch(workspace: string, spans: Span[], leaves: number[] = []) {
    const positions = [...new Set([...leaves, ...spans.flatMap(subtreesOf).map(({ last }) => last)])];
    const rows = await this.database.run((db) =>
      db
        .selectFrom('ledger_entries')
        .select(['position', 'leaf', 'hashes'])
        .where('workspace', '=', workspace)
        .where('position', 'in', positions)
        .execute(),
    );
    const found = new Map(
      rows.map(({ position, leaf, hashes }) => [position, { leaf, hashes: hashesIn(hashes) }]),
    );
    const rowAt = (position: number) =>
      found.get(position) ?? assert.fail(`the ledger has no entry ${position}`);
    return {
      leafAt: (position: number): string => rowAt(position).leaf,
      rootOfSpan: (span: Span): string => {
        const frontier = subtreesOf(span).map(({ last, level }) => rowAt(last).hashes[level] as Buffer);
        return rootOf({ frontier }).toString('base64');
      },
    };
  }
}
