import { visibleTools } from '#libs/authz';
import { type Capability, type Connection, Refusal, type Tool, type Trust } from '#libs/contracts';
import { connectionOf, toolOf } from '#libs/route';
import type { Seeker } from './progressive.js';
import { connectionsNamedIn, type Hit, rank } from './rank.js';
import type { RouteRequest } from './route-request.js';
import { type Found, foundOf, type Match, matchOf, viewFor } from './search.js';
import { type Exclusion, exclusionOf, type Standing, standingOf } from './standing.js';

// How far down a search to look for tools that meet the floor.
const HITS_MAX = 50;

/** It has no `Match` where the capability was asked for by name. */
export type Candidate = Found & Standing & Partial<Match>;

export interface Routing {
  /** Null where the answer is a search of the tools. */
  capability: string | null;
  selected: Candidate | null;
  /** Those that may be picked, best first. */
  candidates: Candidate[];
  excluded: (Candidate & Exclusion)[];
}

interface Router extends Seeker {
  /** Absent where no gateway is running. */
  isDisconnected?: (connection: Connection) => Promise<boolean>;
}

interface Option {
  tool: Tool;
  declared?: Trust;
  match?: Match;
}

/** Picks a tool. It calls nothing and permits nothing, and tells of no tool that the agent cannot see. */
export async function route(seeker: Router, request: RouteRequest): Promise<Routing> {
  const { snapshot, agent } = seeker;
  const { query, capability: name, limit } = request;
  const visible = visibleTools(snapshot, agent);
  const view = query === undefined ? undefined : await viewFor(snapshot, visible);
  const hits =
    view && query !== undefined && name === undefined ? rank(view, query, HITS_MAX, () => true) : [];
  const capability = name === undefined ? capabilityMeant(seeker, hits) : capabilityNamed(seeker, name);
  const [best] = hits;

  if (capability) {
    const named = view && query !== undefined ? connectionsNamedIn(view, query) : new Set();
    const options = optionsOf(seeker, capability)
      .map((option) => ({ ...option, match: best && matchOf(best) }))
      .sort((a, b) => Number(named.has(b.tool.connection)) - Number(named.has(a.tool.connection)));
    const judged = await judge(seeker, options, request.min_evidence, Infinity);
    return { capability: capability.name, selected: judged.candidates[0] ?? null, ...judged };
  }

  const options = hits.flatMap((hit) => {
    const tool = hit.entry.tool && toolOf(snapshot, hit.entry.id);
    return tool ? { tool, match: matchOf(hit) } : [];
  });
  const judged = await judge(seeker, options, request.min_evidence, limit);
  // Nobody has said that these do one job, so a worse match does not stand in for one that was left out.
  const selected = judged.candidates.find(({ confidence }) => confidence === best?.confidence) ?? null;
  return { capability: null, selected, ...judged };
}

/** The best match, where that is a capability or one of its tools. */
function capabilityMeant({ snapshot }: Seeker, hits: Hit[]): Capability | undefined {
  const best = hits[0]?.entry;
  if (!best?.tool) return best?.capability;
  const likeliestFirst = [
    ...hits.flatMap(({ entry }) => entry.capability ?? []),
    ...(snapshot.capabilities ?? []),
  ];
  return likeliestFirst.find(({ bindings }) => bindings.some(({ tool }) => tool === best.id));
}

function capabilityNamed(seeker: Seeker, name: string): Capability {
  const capability = seeker.snapshot.capabilities?.find((each) => each.name === name);
  if (capability && optionsOf(seeker, capability).length > 0) return capability;
  throw new Refusal('not_found', 'There is no such capability. Give "query" instead, to search.');
}

function optionsOf({ snapshot, agent }: Seeker, { bindings }: Capability): Option[] {
  return bindings.flatMap(({ tool: id, ceiling: declared }) => {
    const tool = toolOf(snapshot, id);
    return tool && visibleTools(snapshot, agent).has(tool) ? { tool, declared } : [];
  });
}

async function judge(
  { snapshot, isDisconnected }: Router,
  options: Option[],
  floor: Trust,
  limit: number,
): Promise<Pick<Routing, 'candidates' | 'excluded'>> {
  const disconnected = new Set<string>();
  await Promise.all(
    [...new Set(options.map(({ tool }) => connectionOf(snapshot, tool)))].map(async (connection) => {
      if (await isDisconnected?.(connection)) disconnected.add(connection.name);
    }),
  );
  const candidates: Routing['candidates'] = [];
  const excluded: Routing['excluded'] = [];
  for (const { tool, declared, match } of options) {
    const standing = standingOf(snapshot, tool, declared);
    const candidate = { ...foundOf(tool), ...standing, ...match };
    const exclusion = exclusionOf(snapshot, tool, standing, floor, disconnected);
    if (exclusion) excluded.push({ ...candidate, ...exclusion });
    else candidates.push(candidate);
  }
  return { candidates: candidates.slice(0, limit), excluded: excluded.slice(0, limit) };
}
