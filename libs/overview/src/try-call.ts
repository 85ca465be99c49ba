import { checked, Refusal, type Snapshot, suggestion, type TriedCall } from '#libs/contracts';
import { type Json, JsonError, type JsonObject, parseJson } from '#libs/json';
import { agentNamesOf, imaginedAgentOf } from '#libs/route';
import { TryBody } from './input.js';

/** What policy would make of a call now. It is given no store, so it can send, spend and record nothing. */
export async function tryCall(snapshot: Snapshot, body: string): Promise<TriedCall> {
  const sent = exactly(body);
  const { agent: name, tool } = checked(TryBody, sent);
  const { arguments: args = {} } = sent as { arguments?: JsonObject };
  const agent = imaginedAgentOf(snapshot, name)?.name;
  if (agent === undefined) {
    const hint = suggestion(name, agentNamesOf(snapshot));
    throw new Refusal('not_found', `Workspace ${snapshot.workspace} has no such agent.${hint}`);
  }
  // Cedar is slow to load, and control has no other use for it on this thread.
  const { explainCall } = await import('#libs/rehearsal');
  const { inScope, ...explanation } = await explainCall(snapshot, { agent, tool, args });
  const texts = new Map(snapshot.policies.map(({ id, text }) => [id, text]));
  return {
    dryRun: true,
    snapshotVersion: snapshot.version,
    ...explanation,
    inScope: inScope?.map((policy) => ({ ...policy, text: texts.get(policy.id) })),
  };
}

/** As edge parses a call, so that numbers keep their digits. */
function exactly(body: string): Json {
  try {
    return parseJson(body);
  } catch (error) {
    throw error instanceof JsonError
      ? new Refusal('invalid_request', `The body is not JSON: ${error.message}`)
      : error;
  }
}
