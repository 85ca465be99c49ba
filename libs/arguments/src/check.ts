import type { Tool } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { within } from './allowance.js';
import { explain } from './explain.js';
import { Subject, TooLarge } from './subject.js';
import { validatorOf } from './validator.js';

const CPU_MS_BASE = 250;
const VALUES_PER_CPU_MS = 200;
/** Up to these, a schema with no pattern and no reference is sure to be quick. */
const QUICK_VALUES_MAX = 1000;
const QUICK_CHARACTERS_MAX = 64 * 1024;
/** Past this, only the first problem is sought. */
const EXPLAINED_VALUES_MAX = 10_000;

const used = new WeakSet<object>();

/**
 * What is wrong with `args`, in words that a model can act on. Empty when they fit the tool's schema.
 * `args` is only read: nothing is coerced, defaulted or removed.
 */
export function argumentProblems({ inputSchema }: Pick<Tool, 'inputSchema'>, args: JsonObject): string[] {
  const validator = validatorOf(inputSchema);
  if (typeof validator === 'string') return [`no arguments can be accepted, because the tool's ${validator}`];

  let subject: Subject;
  try {
    subject = new Subject(args);
  } catch (error) {
    if (error instanceof TooLarge) return [error.message];
    throw error;
  }

  // A watchdog costs a thread, so the common call goes without.
  const isQuick =
    validator.isLinear && subject.values <= QUICK_VALUES_MAX && subject.characters <= QUICK_CHARACTERS_MAX;
  const cpuMs = CPU_MS_BASE + subject.values / VALUES_PER_CPU_MS;
  const bounded = <T>(work: () => T): T | undefined => (isQuick ? work() : within(cpuMs, work));

  const check = (): ReturnType<typeof validator.firstErrors> | undefined =>
    bounded(() => validator.firstErrors(subject));
  // The engine compiles a validator as it first runs, which is no fault of the arguments.
  const first = check() ?? (used.has(validator) ? undefined : check());
  used.add(validator);
  if (!first) return ['the arguments take too long to check; send shorter text, fewer items or less nesting'];
  if (first.length === 0) return [];
  if (subject.values > EXPLAINED_VALUES_MAX) return explain(first.slice(-1));
  const allErrors = validator.thorough();
  return bounded(() => explain(allErrors(subject))) ?? explain(first.slice(-1));
}
