import type { Agent, Tool } from '#libs/contracts';
import { type JsonObject, parseJson } from '#libs/json';
import { argumentsTypeOf } from './argument-type.js';
import type { Context } from './evaluate.js';
import { project, UnreadableArgument } from './project.js';
import type { Slice } from './slice.js';

/** A member of a case's scope that a policy reads and that Cedar cannot be shown exactly. */
export class UnreadableScope extends UnreadableArgument {}

/** What a slice's policies read of a call that has no approval. A model call has no tool. */
export function contextOf(slice: Slice, { work }: Agent, call?: { tool: Tool; args: JsonObject }): Context {
  const context = call
    ? { args: project(call.args, argumentsTypeOf(call.tool), slice.reads), approved: false }
    : { approved: false };
  if (!work || !slice.caseReads) return context;
  const { caseId: id, definition, binding } = work;
  try {
    const seen = { id, definition, binding, scope: parseJson(work.scope) };
    return { ...context, case: project(seen, slice.caseType, slice.caseReads) };
  } catch (error) {
    throw error instanceof UnreadableArgument ? new UnreadableScope(error.path, error.fault) : error;
  }
}
