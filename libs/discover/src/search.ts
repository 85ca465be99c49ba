import type { ListedTool, Snapshot } from '#libs/contracts';
import { catalogOf } from './catalog.js';
import { type Confidence, type Hit, rank } from './rank.js';
import { partsOf } from './subject.js';
import { type View, viewOf } from './view.js';

/** What a caller is told of a tool that was found. */
export interface Found {
  /** The identity. */
  id: string;
  /** The listed name. */
  name: string;
  summary: string;
  readOnly: boolean;
  destructive: boolean;
}

export interface Match {
  confidence: Confidence;
  matchedTerms: string[];
}

/** `tools` are all that the caller may see. The same set object is searched faster the second time. */
export async function viewFor(snapshot: Snapshot, tools: ReadonlySet<ListedTool>): Promise<View> {
  return viewOf(await catalogOf(snapshot))(tools);
}

export async function searchTools(
  snapshot: Snapshot,
  tools: ReadonlySet<ListedTool>,
  query: string,
  limit: number,
): Promise<(Found & Match)[]> {
  const hits = rank(await viewFor(snapshot, tools), query, limit, ({ tool }) => tool !== undefined);
  return hits.flatMap((hit) => (hit.entry.tool ? { ...foundOf(hit.entry.tool), ...matchOf(hit) } : []));
}

export function matchOf({ confidence, matched }: Hit): Match {
  return { confidence, matchedTerms: matched };
}

export function foundOf({ id, listedName, description, readOnly, destructive }: ListedTool): Found {
  const summary = partsOf(description).summary.replace(/\s+/g, ' ').trim().toWellFormed();
  return { id, name: listedName, summary, readOnly, destructive };
}
