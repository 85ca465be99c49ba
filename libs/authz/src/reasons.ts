import { isJsonObject } from '#libs/json';
import { UnreadableScope } from './context.js';
import type { Context, PolicyError } from './evaluate.js';
import { argumentName, type UnreadableArgument } from './project.js';
import type { Access } from './reads.js';
import type { Slice } from './slice.js';

const POLICIES_NAMED_MAX = 3;

export function named(policies: readonly string[]): string {
  const rest = policies.length - POLICIES_NAMED_MAX;
  return `Policy ${policies.slice(0, POLICIES_NAMED_MAX).join(', ')}${rest > 0 ? ` (and ${rest} more)` : ''}`;
}

// Cedar's own message may quote a value, and names only the last step of a path.
export function failureReason({ members }: Slice, context: Context, errors: readonly PolicyError[]): string {
  for (const { policy, message } of errors) {
    for (const { path } of members.get(policy)?.rule?.caseUses ?? []) {
      const step = missingStep(context, ['case', ...path]);
      if (step === undefined || !message.includes(`attribute \`${step}\``)) continue;
      return context.case === undefined
        ? `${named([policy])} needs a case, and this call is on none.`
        : `${named([policy])} needs ${argumentName(path)}, which this case lacks.`;
    }
    for (const { path } of members.get(policy)?.rule?.accesses ?? []) {
      const step = missingStep(context.args, path);
      if (step !== undefined && message.includes(`attribute \`${step}\``)) {
        return `${named([policy])} needs the argument ${argumentName(path)}, which is missing.`;
      }
    }
  }
  return `${named(errors.map(({ policy }) => policy))} could not be evaluated for this call.`;
}

function missingStep(value: unknown, [step, ...rest]: string[]): string | undefined {
  if (step === undefined || !isJsonObject(value)) return undefined;
  return Object.hasOwn(value, step) ? missingStep(value[step], rest) : step;
}

export function unreadableReason(policies: string[], error: UnreadableArgument): string {
  const what = error instanceof UnreadableScope ? "the case's" : 'the argument';
  return `${named(policies)} cannot check ${what} ${argumentName(error.path)}: it ${error.fault}.`;
}

/** The policies that look at what could not be read. */
export function readersOf({ members }: Slice, error: UnreadableArgument): string[] {
  const { path } = error;
  const places = error instanceof UnreadableScope ? 'caseUses' : 'accesses';
  const reaches = (access: Access): boolean =>
    path.every((step, at) => (at < access.path.length ? access.path[at] === step : access.whole));
  return [...members].flatMap(([id, { rule }]) => (rule?.[places].some(reaches) ? id : [])).sort();
}
