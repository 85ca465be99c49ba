import { createHash, randomUUID } from 'node:crypto';
import { allows, grantsOfGroups, openCase, spawn } from '#libs/cases';
import {
  type CaseDefinition,
  type CaseRecord,
  type CaseRequest,
  type Home,
  IDEMPOTENCY_KEY_LENGTH_MAX,
  type KeyRecord,
  type Opener,
  Refusal,
} from '#libs/contracts';
import { parseJson, stableJson } from '#libs/json';
import { agentOf } from '#libs/route';
import { groupsOf, type Terms } from './definitions.js';
import { bodyOf, OpenBody, SpawnBody } from './input.js';
import { sit } from './turns.js';
import { actorOf, type CaseworkDeps, findCase, starterOf, type Visit } from './visit.js';

const OPEN_CASES_MAX = 100_000;

function openerOf({ agent, id, signedIn, groups }: KeyRecord): Opener {
  return { agent, keyId: id, signedIn, groups };
}

/** Opening a case starts its workers, so it takes the grant to write. */
function definitionFor(terms: Terms, opener: Opener, name: string): CaseDefinition {
  const definition = terms.cases?.find((each) => each.name === name);
  if (!definition) throw new Refusal('not_found', `No file in "cases" defines ${name}.`);
  if (allows(grantsOfGroups(definition, groupsOf(terms, opener)), 'spawn-sub-case')) return definition;
  const fault = `Agent ${opener.agent ?? ''} cannot open a ${name} case`;
  throw new Refusal('forbidden', `${fault}: none of its groups has "write" or "admin" in the authorization.`);
}

/** An opener's cases have a count of their own, so that opening one takes no call from its workers. */
async function mustHaveRoom(
  deps: CaseworkDeps,
  home: Home,
  terms: Terms,
  { agent = '' }: Opener,
  requestKey: string = randomUUID(),
): Promise<void> {
  if ((await deps.countOpen(home.workspace)) >= OPEN_CASES_MAX)
    throw new Refusal('limit_exceeded', `This workspace has ${OPEN_CASES_MAX} open cases. Close some first.`);
  const perMinute = agentOf(terms, agent)?.requestsPerMinute;
  const retryAfterMs = perMinute ? await deps.rights.takeOpening(home, agent, requestKey, perMinute) : 0;
  if (retryAfterMs > 0) {
    const advice = `Wait ${Math.ceil(retryAfterMs / 1000)} s and ask again.`;
    throw new Refusal('rate_limited', `Agent ${agent} has opened too many cases this minute. ${advice}`, {
      retryAfterMs,
    });
  }
}

function requestKeyOf({ caller, idempotencyKey: key }: CaseRequest): string | undefined {
  if (key === undefined) return undefined;
  if (key === '' || key.length > IDEMPOTENCY_KEY_LENGTH_MAX)
    throw new Refusal(
      'invalid_request',
      `An idempotency key has 1 to ${IDEMPOTENCY_KEY_LENGTH_MAX} characters.`,
    );
  return createHash('sha256').update(`${caller.workspace} ${caller.agent} ${key}`).digest('hex');
}

export async function open(deps: CaseworkDeps, request: CaseRequest): Promise<CaseRecord> {
  const { caller } = request;
  const { workspace } = caller;
  if (caller.work) throw new Refusal('forbidden', 'A worker can open only a sub-case of its own case.');
  const { definition: name, scope, context } = bodyOf(OpenBody, request.body);
  const [opener, requestKey] = [openerOf(caller), requestKeyOf(request)];
  const terms = await deps.definitions.current(workspace);
  const definition = definitionFor(terms, opener, name);
  await mustHaveRoom(deps, caller, terms, opener, requestKey);
  const starter = await starterOf(deps, request);
  const facts = { workspace, env: terms.env, snapshotVersion: terms.version, opener, ancestors: [] };
  const turn = openCase(actorOf(caller), { ...facts, definition, scope, context, now: deps.now() });
  const { written } = await sit(deps, caller, (sitting) => sitting.add(turn, requestKey), starter);
  if (written.length > 0 || requestKey === undefined) return turn.record;

  const earlier = await deps.table.openedBy(workspace, requestKey);
  if (earlier?.definition === name && stableJson(parseJson(earlier.scope)) === stableJson(scope))
    return earlier;
  throw new Refusal(
    'idempotency_conflict',
    'This idempotency key opened a case of another definition or scope.',
  );
}

/** A worker's sub-case has its parent's opener, so its own workers are bound by the same rights. */
export async function openSubCase(visit: Visit): Promise<CaseRecord> {
  const { deps, request, found, actor } = visit;
  const { caller } = request;
  const { definition: name, context } = bodyOf(SpawnBody, request.body);
  const opener = caller.work ? found.record.opener : openerOf(caller);
  const terms = await deps.definitions.current(caller.workspace);
  const opening = {
    definition: definitionFor(terms, opener, name),
    snapshotVersion: terms.version,
    opener,
    context,
  };
  await mustHaveRoom(deps, caller, terms, opener);
  const [topId] = found.record.ancestors;
  const top = topId === undefined ? found : await findCase(deps, caller.workspace, topId);
  const { result } = await sit(
    deps,
    caller,
    async (sitting) => {
      const { record: topRecord } = await sitting.take(top);
      const parent = await sitting.take(found);
      visit.check(parent);
      const child = spawn(parent, topRecord, actor, opening);
      sitting.add(child);
      return child.record;
    },
    await starterOf(deps, request),
  );
  return result;
}
