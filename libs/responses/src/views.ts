import type { ResponseView, Result } from '#libs/contracts';
import { type Json, JsonError, parseJson, stringifyJson } from '#libs/json';
import { kept, replaced } from './paths.js';

const REDACTED = '[redacted]';
const NOTHING: Result = { encoding: 'json', body: '{}' };
const WITHHELD: Result = {
  encoding: 'text',
  mediaType: 'text/plain',
  body: "The vendor's body is withheld: this tool's answers are trimmed, and it could not be read as JSON.",
};

/** All of a body that may leave dispatch. Each is made when it is asked for. */
export interface Views {
  /** For the agent, and for a repeat of its call. */
  shown(): Result;
  /** For the tool's own effect. */
  judged(): Result;
  /** For the effect that this tool reads back or looks up. */
  read(): Result;
}

/** `keep` would leave nothing of an error, so it holds for a success only. */
export function viewsOf({ keep, redact, judged }: ResponseView, result: Result, isSuccess: boolean): Views {
  const trimming = isSuccess ? keep : undefined;
  const body = parsed(result);
  if (body === undefined) {
    const names = redact.map((path) => path.findLast((step) => step !== '*')?.toLowerCase() ?? '');
    const text = result.body.toLowerCase();
    // An error page says why the call failed, and may pass if it names no redacted field.
    const isHarmless =
      !isSuccess && result.encoding !== 'base64' && !names.some((name) => text.includes(name));
    return { shown: () => (isHarmless ? result : WITHHELD), judged: () => NOTHING, read: () => NOTHING };
  }
  const written = (value: Json | undefined): Result => ({ ...result, body: stringifyJson(value) });
  // Left out, not replaced: a condition that compared the substitute would contradict a good call.
  const readable = (): Json => replaced(body, judged.drop) ?? null;
  return {
    shown: () => written(replaced(trimming ? (kept(body, trimming) ?? null) : body, redact, REDACTED)),
    judged: () => written(kept(readable(), judged.keep)),
    read: () => written(readable()),
  };
}

function parsed({ encoding, body }: Result): Json | undefined {
  try {
    return encoding === 'json' ? parseJson(body) : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
