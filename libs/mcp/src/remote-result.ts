import { JSON_DEPTH_MAX, MCP_RESULT, type Result } from '#libs/contracts';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson } from '#libs/json';
import type { Era } from './era.js';

/** An upstream may not speak for the gateway, or for the protocol between the gateway and its client. */
const OURS = /^(?:counterfoil\/|io\.modelcontextprotocol\/(?!ui\b))/;

export interface RemoteResult {
  content: Json[];
  structuredContent?: Json;
  isError: boolean;
  _meta: JsonObject;
}

/** A remote server's own result, as a client of `era` can take it. Undefined for any other. */
export function remoteResultIn(result: Result | undefined, era: Era): RemoteResult | undefined {
  if (result?.mediaType !== MCP_RESULT || result.encoding !== 'json') return undefined;
  const whole = parsed(result.body);
  if (!isJsonObject(whole) || !Array.isArray(whole.content)) return undefined;
  const { content, structuredContent: structured, isError, _meta } = whole;
  // The official SDKs wrap it in the same way.
  const isWrapped = era === 'legacy' && structured !== undefined && !isJsonObject(structured);
  return {
    content,
    structuredContent: isWrapped ? { result: structured } : structured,
    isError: isError === true,
    _meta: Object.fromEntries(
      Object.entries(isJsonObject(_meta) ? _meta : {}).filter(([key]) => !OURS.test(key)),
    ),
  };
}

// The call has run, so a body that cannot be taken apart is still shown, as text.
function parsed(body: string): Json | undefined {
  try {
    return parseJson(body, JSON_DEPTH_MAX * 8);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
