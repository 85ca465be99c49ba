import { MCP_RESULT, type Result, type Tool } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, RawJson, stringifyJson } from '#libs/json';
import { viewsOf } from '#libs/responses';

/** The gateway speaks under these, so a server may not. */
const RESERVED_META = /^\s*(counterfoil\/|io\.modelcontextprotocol\/(?!ui\b))/i;

export type RemoteResult =
  | { kind: 'unfinished' }
  | {
      kind: 'success' | 'error';
      /** For the agent. */
      shown(): Result;
      /** For the tool's own effect, if it has one. */
      judged(): Result | undefined;
      /** For the effect that this tool reads back or looks up. */
      read(): Result;
    };

/** All that may leave dispatch of a server's `tools/call` result. */
export function remoteResultOf({ response, effect }: Tool, given: JsonObject): RemoteResult {
  const { resultType = 'complete', ...rest } = given;
  if (resultType !== 'complete') return { kind: 'unfinished' };
  const content = Array.isArray(rest.content) ? rest.content.map(withoutReserved) : [];
  const isError = rest.isError === true;
  const kind = isError ? 'error' : 'success';
  const body = (): Result => bodyOf(rest.structuredContent, content);
  if (!response) {
    const shown = (): Result => resultOf({ ...(withoutReserved(rest) as JsonObject), content });
    return { kind, shown, judged: () => effect && body(), read: body };
  }

  const views = viewsOf(response, body(), !isError);
  return {
    kind,
    // Made anew from the view, since any other part could repeat what that leaves out.
    shown() {
      const { encoding, body: text } = views.shown();
      const isStructured = encoding === 'json' && rest.structuredContent !== undefined;
      return resultOf({
        content: [{ type: 'text', text }],
        ...(isStructured && { structuredContent: new RawJson(text) }),
        ...(isError && { isError }),
      });
    },
    judged: () => effect && views.judged(),
    read: () => views.read(),
  };
}

/** A server's or worker's error or progress message, unless it names a field that the tool's answers must not show. */
export function quotable({ response }: Tool, message: string | undefined): string | undefined {
  if (!response || message === undefined) return message;
  return viewsOf(response, { encoding: 'text', body: message }, false).shown().body === message
    ? message
    : undefined;
}

function resultOf(whole: object): Result {
  return { encoding: 'json', mediaType: MCP_RESULT, body: stringifyJson(whole) };
}

function withoutReserved(holder: Json): Json {
  if (!isJsonObject(holder) || holder._meta === undefined) return holder;
  const { _meta: meta, ...rest } = holder;
  const kept = Object.entries(isJsonObject(meta) ? meta : {}).filter(([key]) => !RESERVED_META.test(key));
  return kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest;
}

/** What effects and views take for the body: the structured content, or else the JSON in a text, or else the text. */
function bodyOf(structured: Json | undefined, content: Json[]): Result {
  if (structured !== undefined) return { encoding: 'json', body: stringifyJson(structured) };
  const texts = content.flatMap((block) =>
    isJsonObject(block) && block.type === 'text' && typeof block.text === 'string' ? block.text : [],
  );
  const json = texts.find(isJsonDocument);
  return json === undefined ? { encoding: 'text', body: texts.join('\n') } : { encoding: 'json', body: json };
}

function isJsonDocument(text: string): boolean {
  try {
    return /^\s*[{[]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}
