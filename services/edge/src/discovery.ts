import type { FastifyRequest } from 'fastify';
import { Refusal, type ToolReply } from '#libs/contracts';
import { answerDiscovery, isDiscoveryTool } from '#libs/discover';
import { currentAgent } from '#libs/intake';
import type { JsonObject } from '#libs/json';
import { type EdgeDeps, visitOf } from './gate.js';

/** Answers `search_tools` and `describe_tool`, and hands `makeCall` the call inside a `call_tool`, or any other. */
export async function throughDiscovery<C extends { tool: string; args: JsonObject }>(
  deps: EdgeDeps,
  request: FastifyRequest,
  call: C,
  makeCall: (call: C) => Promise<ToolReply>,
): Promise<ToolReply> {
  if (!isDiscoveryTool(call.tool)) return makeCall(call);
  const visit = visitOf(request);
  const answered = await answerDiscovery(await currentAgent(deps, visit.key), call).catch(
    (error: unknown) => {
      if (error instanceof Refusal) visit.refusal = error;
      throw error;
    },
  );
  return 'result' in answered ? answered : makeCall({ ...call, ...answered.call });
}
