import { z } from 'zod';
import { CONTEXT_DEPTH_MAX, REASON_LENGTH_MAX } from '#libs/cases';
import { checked, Name, Refusal, SIGNAL_NAME, WORKER_OUTCOMES } from '#libs/contracts';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson } from '#libs/json';

export const AnObject = z.custom<JsonObject>(isJsonObject, 'expected a JSON object');
const Data = z.custom<Json>().optional();
const Reason = z.string().max(REASON_LENGTH_MAX).optional();

export const OpenBody = z.strictObject({
  definition: Name,
  scope: AnObject.default({}),
  context: AnObject.default({}),
});
export const SpawnBody = OpenBody.extend({
  scope: z.never('a sub-case has the scope of its parent').optional(),
});
export const SignalBody = z.strictObject({
  name: z.string().regex(SIGNAL_NAME, 'use 1 to 64 letters, digits, "_", "." or "-"'),
  data: Data,
});
export const WorkItemBody = z.strictObject({ title: z.string().min(1).max(200), data: Data });
export const ResultBody = z.strictObject({ result: Data });
export const ReasonBody = z.strictObject({ reason: Reason });
export const CompleteBody = z.strictObject({
  outcome: z.enum(WORKER_OUTCOMES),
  reason: Reason,
  output: AnObject.optional(),
});

export const EventsQuery = z.strictObject({
  after: z.coerce.number().int().min(0).max(1e9).default(0),
  limit: z.coerce.number().int().min(1).max(500).default(200),
});

/** Numbers keep their digits. No body at all is an empty object. */
export function bodyOf<T>(schema: z.ZodType<T>, text: string): T {
  // What is kept lies one level down in any body but a patch.
  const depthMax = CONTEXT_DEPTH_MAX + ((schema as unknown) === AnObject ? 0 : 1);
  try {
    return checked(schema, text.trim() === '' ? {} : parseJson(text, depthMax));
  } catch (error) {
    if (error instanceof JsonError)
      throw new Refusal('invalid_request', `The body is not usable JSON: ${error.message}.`);
    throw error;
  }
}
