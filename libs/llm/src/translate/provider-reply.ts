import { type Dialect, Refusal } from '#libs/contracts';
import { JsonError, type JsonObject } from '#libs/json';
import { type Failure, statusOfType } from '../errors.js';
import { objectIn, parsedObject, textIn } from '../loose.js';
import { Document } from '../request/document.js';

export function malformed(fault: string): Refusal {
  return new Refusal('vendor_error', `The provider's reply cannot be translated: ${fault}.`);
}

/** With every number's digits, which matter in the input of a tool. */
export function exactObject(json: string): JsonObject {
  try {
    return new Document(json).root;
  } catch (error) {
    throw error instanceof JsonError ? malformed(`its JSON is faulty (${error.message})`) : error;
  }
}

/** Only Anthropic's clients know 529. */
export function callerStatusOf(caller: Dialect, status: number): number {
  return caller === 'openai' && status === 529 ? 503 : status;
}

/** An error body of any provider, or of a proxy in front of it. */
export function failureInBody(status: number, body: string): Failure {
  const parsed = parsedObject(body) ?? {};
  const failure = failureIn(parsed);
  return { ...failure, status, message: messageIn(parsed) || `The provider answered with status ${status}.` };
}

/** An error that came after a 200, and so has no status of its own. */
export function failureIn(event: JsonObject): Failure {
  const error = objectIn(event.error);
  return {
    status: statusOfType(textIn(error.type)),
    message: messageIn(event) || 'The provider reported an error.',
    code: textIn(error.code) || textIn(error.type) || null,
  };
}

function messageIn({ error, message, detail }: JsonObject): string {
  return textIn(objectIn(error).message) || textIn(error) || textIn(message) || textIn(detail);
}
