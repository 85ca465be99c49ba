import {
  type Following,
  type ListedTool,
  merged,
  type Progress,
  Refusal,
  type ToolReply,
} from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import type { McpBackend, McpResponse } from './backend.js';
import { callIn, callResultOf, type ToolCall } from './call.js';
import { capabilityFault, elicitationIn } from './elicitation.js';
import { EventStream } from './events.js';
import { acceptsEvents } from './headers.js';
import { isRpcId, type Message, RpcError, type RpcId } from './message.js';
import { paramHeaderFault } from './param-headers.js';
import { type Asked, httpRefusal, respond, rpcRefusal } from './respond.js';

const FAILED = new RpcError(200, 'internal_error', 'The gateway failed. Its log has the cause.');

/** Answers in JSON, unless progress comes first for a client that asked for it: then in events. */
export async function serveCall(asked: Asked, backend: McpBackend): Promise<McpResponse> {
  const { id, era, headers, meta } = asked;
  const elicitation = era === 'modern' ? elicitationIn(asked) : undefined;
  const call = merged(callIn(asked, headers), { elicitation });
  const tool = await backend.peekTool(call.tool);
  if (era === 'modern' && tool?.listedName === call.tool) await checkParamHeaders(asked, call, tool, backend);

  // A modern client cancels by hanging up. A legacy one that does so may still want the effect.
  const watch = era === 'legacy' ? backend.watchRequest(nameOf(asked.sessionId, id)) : undefined;
  const cancelled = watch?.signal ?? backend.hangUp();
  let stream: EventStream | undefined;

  async function answer(onProgress?: Following['onProgress']): Promise<McpResponse> {
    try {
      const reply = await backend.callTool(call, { cancelled, onProgress }, asked).catch(replyOfRefusal);
      const [code, outcome] = [reply.error?.code, reply.receipt?.outcome];
      // A call that ran in spite of its cancellation is answered, so that the client can learn of the effect.
      if (cancelled.aborted && (outcome === 'not_sent' || outcome === 'unknown') && acceptsEvents(headers)) {
        (stream ??= new EventStream()).end();
        return stream.response;
      }
      // These two are for the client, which must get a new key or wait. The model can do neither.
      if (!stream && reply.error && (code === 'unauthorized' || code === 'not_ready'))
        return httpRefusal(reply.error, reply);
      const fault = era === 'modern' && capabilityFault(asked, reply);
      if (fault) return rpcRefusal(fault, id);
      const result = callResultOf(reply, {
        idempotencyKey: call.idempotencyKey,
        era,
        outputSchema: tool?.outputSchema,
      });
      // Where waiting helps, the error brings a Retry-After.
      return { error: reply.error, ...respond(asked, result, backend) };
    } finally {
      watch?.stop();
    }
  }

  const { progressToken } = meta;
  if (!isRpcId(progressToken) || !acceptsEvents(headers)) return answer();
  return new Promise((resolve, reject) => {
    const onProgress = (progress: Progress): void => {
      if (cancelled.aborted) return;
      resolve((stream ??= new EventStream()).response);
      stream.notify('progress', { progressToken, ...progress });
    };
    answer(onProgress)
      .catch((error: unknown) => {
        if (!stream) throw error;
        backend.logFault(error);
        return rpcRefusal(FAILED, id);
      })
      .then((response) => (stream ? stream.end(response.body) : resolve(response)), reject);
  });
}

/** A legacy `notifications/cancelled`. One that names no call in flight does nothing. */
export async function cancelCall(
  { params }: Message,
  sessionId: string | undefined,
  backend: McpBackend,
): Promise<void> {
  if (isRpcId(params.requestId)) await backend.cancelRequest(nameOf(sessionId, params.requestId));
}

function nameOf(sessionId: string | undefined, id: RpcId): string {
  return `${sessionId ?? ''} ${stringifyJson(id)}`;
}

async function checkParamHeaders(
  { headers }: Asked,
  { args }: ToolCall,
  tool: ListedTool,
  backend: McpBackend,
): Promise<void> {
  const fault = paramHeaderFault(tool, args, headers);
  if (!fault) return;
  // Only the caller's own list binds it. Otherwise the fault would give a hidden tool away.
  const listed = [...(await backend.listTools()).tools].find(({ id }) => id === tool.id);
  if (listed && paramHeaderFault(listed, args, headers)) throw fault;
}

function replyOfRefusal(thrown: unknown): ToolReply {
  if (thrown instanceof Refusal) return { error: thrown.body };
  throw thrown;
}
