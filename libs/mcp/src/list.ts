import { createHash } from 'node:crypto';
import { type ListedTool, oncePer } from '#libs/contracts';
import { type Json, RawJson, stringifyJson } from '#libs/json';
import { invalidParams } from './message.js';

// Generous, because some clients read only the first page.
const PAGE_TOOLS_MAX = 2000;
const PAGE_BYTES_MAX = 4 * 2 ** 20;

interface Listing {
  name: string;
  json: string;
  bytes: number;
}

interface Page {
  tools: RawJson;
  nextCursor?: string;
}

const listingOf = oncePer((tool: ListedTool): Listing => {
  const { id, listedName: name, title, description, inputSchema, outputSchema, readOnly, destructive } = tool;
  const json = stringifyJson({
    name,
    title,
    description,
    inputSchema,
    outputSchema,
    // An upstream's own hints never stand in for what was reviewed.
    annotations: {
      ...tool.annotations,
      readOnlyHint: readOnly,
      destructiveHint: destructive,
      idempotentHint: readOnly,
    },
    _meta: { 'counterfoil/id': id },
  });
  return { name, json, bytes: Buffer.byteLength(json) };
});

const catalogOf = oncePer((tools: ReadonlySet<ListedTool>) => {
  const listings = [...tools].map(listingOf).sort((a, b) => (a.name < b.name ? -1 : 1));
  // Only the pages of this set's own walk are kept, so callers cannot grow the cache.
  const pages = new Map<string | undefined, Page>();
  let cursor: string | undefined;
  do {
    const page = pageAfter(listings, nameIn(cursor));
    pages.set(cursor, page);
    cursor = page.nextCursor;
  } while (cursor !== undefined);
  return { listings, pages };
});

const digestOfListing = oncePer(({ json }: Listing) => createHash('sha256').update(json).digest('base64url'));

/** The same on every replica and under every snapshot, for as long as `tools/list` would give the same. */
export const digestOf = oncePer((tools: ReadonlySet<ListedTool>): string => {
  const digests = [...tools].map((tool) => digestOfListing(listingOf(tool))).sort();
  return createHash('sha256').update(digests.join()).digest('base64url');
});

/**
 * Tools come in order of name, and a cursor holds the last name given. So it is good on any replica, and a
 * walk across a change of snapshot neither repeats nor skips a tool that is in both.
 */
export function pageOf(tools: ReadonlySet<ListedTool>, cursor: Json | undefined): Page {
  if (cursor !== undefined && typeof cursor !== 'string') throw invalidParams('"cursor" must be a string.');
  const { listings, pages } = catalogOf(tools);
  return pages.get(cursor) ?? pageAfter(listings, nameIn(cursor));
}

function pageAfter(listings: Listing[], name: string): Page {
  const rest = listings.filter((listing) => listing.name > name);
  const page: string[] = [];
  let pageBytes = 0;
  let last = name;
  for (const listing of rest) {
    pageBytes += listing.bytes + 1;
    if (page.length === PAGE_TOOLS_MAX || (page.length > 0 && pageBytes > PAGE_BYTES_MAX)) break;
    page.push(listing.json);
    last = listing.name;
  }
  return {
    tools: new RawJson(`[${page.join(',')}]`),
    nextCursor: page.length < rest.length ? cursorAfter(last) : undefined,
  };
}

function cursorAfter(name: string): string {
  return Buffer.from(`1:${name}`).toString('base64url');
}

function nameIn(cursor: string | undefined): string {
  if (cursor === undefined) return '';
  const name = Buffer.from(cursor, 'base64url').toString().slice(2);
  if (cursorAfter(name) === cursor) return name;
  throw invalidParams('This is not a cursor that tools/list gave. List again without one.');
}
