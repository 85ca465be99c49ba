import { isJsonObject } from '#libs/json';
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
export function failureReason({ members }: Slice, { args }: Context, errors: readonly PolicyError[]): string {
  for (const { policy, message } of errors) {
    for (const { path } of members.get(policy)?.rule?.accesses ?? []) {
      const step = missingStep(args, path);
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

export function unreadableReason(policies: string[], { path, fault }: UnreadableArgument): string {
  return `${named(policies)} cannot check the argument ${argumentName(path)}: it ${fault}.`;
}

/** The policies that look at the argument at `path`. */
export function readersOf({ members }: Slice, path: string[]): string[] {
  const reaches = (access: Access): boolean =>
    path.every((step, at) => (at < access.path.length ? access.path[at] === step : access.whole));
  return [...members].flatMap(([id, { rule }]) => (rule?.accesses.some(reaches) ? id : [])).sort();
}
