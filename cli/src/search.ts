import { type Agent, type CompiledWorkspace, Refusal, suggestion } from '#libs/contracts';
import { route, routeRequestOf, type Routing } from '#libs/discover';
import { agentNamesOf, imaginedAgentOf } from '#libs/route';
import { Failure } from './exit.js';
import { note, print, printJson, table } from './output.js';
import { compileFolder } from './policy.js';
import { warningLines } from './report.js';

export interface SearchOptions {
  agent?: string;
  capability?: string;
  minEvidence?: string;
  limit?: number;
  json?: boolean;
}

export async function search(folder: string, words: string[], options: SearchOptions): Promise<void> {
  const { capability, minEvidence, limit, json } = options;
  const query = words.length > 0 ? words.join(' ') : undefined;
  if ((query ?? capability) === undefined) throw new Failure('Give words to search for, or --capability.');
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const snapshot = { ...valid.compiled, version: 1 };
  const agent = agentIn(snapshot, options.agent, folder);
  try {
    const request = routeRequestOf(JSON.stringify({ query, capability, min_evidence: minEvidence, limit }));
    const routing = await route({ snapshot, agent }, request);
    warningLines(valid.warnings).forEach(note);
    if (json) printJson(routing);
    else print(viewOf(routing));
  } catch (error) {
    throw error instanceof Refusal ? new Failure(error.message) : error;
  }
}

function agentIn(workspace: CompiledWorkspace, name: string | undefined, folder: string): Agent {
  // Each is named, since a glob passes over a tool that arrived late.
  if (name === undefined)
    return { name: '', groups: [], tools: ['*', ...workspace.tools.map(({ id }) => id)] };
  const agent = imaginedAgentOf(workspace, name);
  if (agent) return agent;
  throw new Failure(`There is no agent "${name}" in ${folder}.${suggestion(name, agentNamesOf(workspace))}`);
}

function viewOf({ capability, selected, candidates, excluded }: Routing): string {
  if (candidates.length + excluded.length === 0) return 'No tool matches.';
  const found = candidates.map(({ id, confidence, vendorSigned, ceiling, matchedTerms }) => [
    id,
    confidence,
    vendorSigned ? 'vendor_signed' : ceiling,
    matchedTerms?.join(', '),
  ]);
  const left = excluded.map(({ id, reason, message }) => [id, reason, message]);
  return [
    `Picked ${selected?.id ?? 'nothing'}${capability === null ? '' : ` for the capability ${capability}`}.`,
    found.length > 0 && table([['TOOL', 'CONFIDENCE', 'EVIDENCE', 'MATCHED'], ...found]),
    left.length > 0 && table([['LEFT OUT', 'REASON', 'WHY'], ...left]),
  ]
    .filter(Boolean)
    .join('\n\n');
}
