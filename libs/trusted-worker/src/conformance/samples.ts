import { argumentProblems } from '#libs/arguments';
import { pause } from '#libs/async';
import { parseJson, stableJson, stringifyJson } from '#libs/json';
import type { VendorAnswer } from '#libs/trusted-worker-sdk';
import { Breach } from '../address.js';
import type { Plan } from '../plan.js';
import { ask, type Run, run, type Sample, type Subject } from './subject.js';
import type { Trial } from './tokens.js';

/** Long enough for a clock that counts seconds to show. */
const ASK_AGAIN_AFTER_MS = 1100;
const SHOWN_LENGTH_MAX = 300;
/** No URL may hold this unencoded. */
const AWKWARD = ' #?%';

/** No 404 or 409, which a sequence may rightly take for an answer. */
const REFUSALS: VendorAnswer[] = [
  { status: 403, headers: {}, json: { message: 'Forbidden' } },
  { status: 429, headers: { 'retry-after': '60' } },
];
/** After a write, dispatch would end the call itself. */
const OUTAGE: VendorAnswer = { status: 503, headers: {}, text: '<html>Service Unavailable</html>' };

/** Runs a sample as it is written, and gives the trials that build on that run. Throws `Breach`. */
export async function followSample(subject: Subject, sample: Sample): Promise<Trial[]> {
  const { steps, result } = sample;
  const first = await run(subject, sample, (at, plan) => {
    const wanted = steps[at]?.request;
    if (wanted !== undefined && wanted !== lineOf(plan))
      throw new Breach(`planned ${lineOf(plan)} at step ${at + 1}, where the sample has ${wanted}`);
    return steps[at]?.answer;
  });
  const ranAt = performance.now();
  const { end, plans } = first;
  if (end.kind === 'error') throw new Breach(`gave an error: ${end.message}`);
  if (end.kind === 'unanswered' || plans.length < steps.length)
    throw new Breach(
      `planned ${end.kind === 'result' ? 'fewer' : 'more'} requests than the sample's ${steps.length}`,
    );
  if (result !== undefined && stableJson(end.result) !== stableJson(result))
    throw new Breach(`gave another result: ${stringifyJson(end.result).slice(0, SHOWN_LENGTH_MAX)}`);
  return [
    ["stops at a vendor's error", () => failEachStep(subject, sample, plans)],
    ['encodes its arguments', () => spoilEachText(subject, sample)],
    ['gives the same replies later, in any order', () => askAgain(subject, first, ranAt)],
  ];
}

function lineOf({ request: { method, server = '', target } }: Plan): string {
  return `${method} ${server}${target}`;
}

async function failEachStep(subject: Subject, sample: Sample, plans: Plan[]): Promise<void> {
  for (const [failing, { writes }] of plans.entries()) {
    for (const refusal of writes ? REFUSALS : [...REFUSALS, OUTAGE]) {
      const after = `after a ${refusal.status} at step ${failing + 1}`;
      // Every later request is refused too, so a worker may clean up or try another way, but cannot succeed.
      const { end } = await run(subject, sample, (at, plan) => {
        const isOnward =
          at > failing && plans.slice(failing + 1).some((later) => lineOf(later) === lineOf(plan));
        if (isOnward && plan.writes) throw new Breach('went on to its next write');
        return at < failing ? sample.steps[at]?.answer : refusal;
      }).catch((error: unknown) => {
        throw error instanceof Breach ? new Breach(`${error.message}, ${after}`) : error;
      });
      if (end.kind === 'result') throw new Breach(`gave a result ${after}`);
    }
  }
}

async function spoilEachText(subject: Subject, { tool, arguments: given, steps }: Sample): Promise<void> {
  for (const [name, value] of Object.entries(given)) {
    if (typeof value !== 'string') continue;
    const args = { ...given, [name]: value + AWKWARD };
    if (argumentProblems(tool, args).length > 0) continue;
    await run(subject, { tool, arguments: args }, (at) => steps[at]?.answer).catch((error: unknown) => {
      throw error instanceof Breach
        ? new Breach(`${error.message}, when "${name}" ended in "${AWKWARD}"`)
        : error;
    });
  }
}

async function askAgain(subject: Subject, { turns }: Run, ranAt: number): Promise<void> {
  await pause(Math.max(ranAt + ASK_AGAIN_AFTER_MS - performance.now(), 0));
  for (const [at, { question, reply }] of [...turns.entries()].reverse()) {
    const again = await ask(subject, question);
    if (again !== reply && !isSameJson(again, reply))
      throw new Breach(`gave two different replies to question ${at + 1}`);
  }
}

function isSameJson(a: string, b: string): boolean {
  try {
    return stableJson(parseJson(a)) === stableJson(parseJson(b));
  } catch {
    return false;
  }
}
