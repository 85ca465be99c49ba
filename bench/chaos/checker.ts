import { messageOf } from '#libs/contracts';
import { checkpointOf, jsonLines, Verifier, verifyExport } from '#libs/ledger';
import type { Answer, Effect, Entry, History } from './history.js';
import { isModel } from './plan.js';
import { PRICE, TEXT_MICRO_USD, USAGE } from './workspace.js';

/** Each claim, with what speaks against it. */
export type Verdict = Record<string, string[]>;

/** Of the calls. The mix, the budgets and the faults leave about 0.65. */
const EFFECTS_SHARE_MIN = 0.4;

export async function checkFaults(history: History): Promise<Verdict> {
  return { ...(await checkAlways(history)), 'the run was not vacuous': vacuities(history) };
}

export async function checkRolling(history: History): Promise<Verdict> {
  const failed = history.answers.filter(({ code }) => code !== 'ok');
  return {
    ...(await checkAlways(history)),
    'no call failed': failed.map(({ mark, kind, code }) => `${mark} (${kind}) got ${code}`),
    'the run was not vacuous': idleness(history),
  };
}

async function checkAlways(history: History): Promise<Verdict> {
  const { answers, effects, ledger, searches } = history;
  const entries = entriesOf(ledger.text);
  return {
    'no effect twice': repeated(effects.map(({ mark }) => mark)).map((mark) => `${mark} took effect again`),
    'no effect without a receipt': unrecordedEffects(effects, entries),
    'no success without an effect': emptySuccesses(answers, effects),
    'no answered call missing from the ledger': unrecordedAnswers(answers, entries),
    'one ending for each call': wrongEndings(entries),
    'no budget overspent': overspending(history),
    'spend adds up': miscounts(history, entries),
    'the ledger verifies': await ledgerFaults(ledger),
    'no secret leaked': Object.entries(searches).flatMap(([place, { found }]) =>
      found.map((name) => `${name} is in ${place}`),
    ),
    'it recovered by itself': [
      ...history.mishaps,
      ...answers.filter(({ code }) => code === 'internal').map(({ mark }) => `${mark} got an internal error`),
    ],
  };
}

export function entriesOf(exported: string): Entry[] {
  return exported.split('\n').flatMap((line) => {
    const { leaf } = JSON.parse(line || '{}') as { leaf?: string };
    return leaf === undefined ? [] : [JSON.parse(leaf) as Entry];
  });
}

function repeated(values: string[]): string[] {
  const seen = new Set<string>();
  return values.filter((value) => seen.size === seen.add(value).size);
}

const isEnding = ({ kind }: Entry): boolean => kind === 'outcome';
const markOf = ({ requestId = '' }: Entry): string => requestId.replace(/\..*/, '');
const sumOf = (amounts: number[]): number => amounts.reduce((sum, amount) => sum + amount, 0);

/** A receipt that says `not_sent`, `denied` or `failed` does not cover an effect. Model calls have none. */
function unrecordedEffects(effects: Effect[], entries: Entry[]): string[] {
  const covering = entries.filter(
    (entry) => isEnding(entry) && /^(succeeded|unknown)$/.test(entry.outcome ?? ''),
  );
  const covered = new Set(covering.map(markOf));
  return effects
    .filter(({ kind, mark }) => !isModel(kind) && !covered.has(mark))
    .map(({ mark }) => `${mark} took effect, and no receipt says that it may have`);
}

function emptySuccesses(answers: Answer[], effects: Effect[]): string[] {
  const done = new Set(effects.map(({ mark }) => mark));
  return answers
    .filter(
      ({ kind, mark, receipt }) => kind !== 'read' && receipt?.outcome === 'succeeded' && !done.has(mark),
    )
    .map(({ mark }) => `${mark} succeeded, and the vendor did nothing`);
}

function unrecordedAnswers(answers: Answer[], entries: Entry[]): string[] {
  const endings = new Map(entries.filter(isEnding).map((entry) => [entry.receiptId, entry]));
  const replayed = new Set(entries.map(({ callId }) => callId));
  const settled = new Set(
    entries
      .filter(({ kind }) => kind === 'late_answer' || kind === 'evidence')
      .map(({ receiptId }) => receiptId),
  );
  return answers.flatMap(({ mark, kind, code, receipt }) => {
    if (!receipt) return code === 'ok' && !isModel(kind) ? [`${mark} got a result with no receipt`] : [];
    const { id, outcome } = receipt;
    const ending = endings.get(id);
    // A caller whose time ran out is told `unknown` and its own id, whatever becomes of the call.
    if (!ending)
      return outcome === 'unknown' && replayed.has(id)
        ? []
        : [`${mark} was given ${id}, which the ledger lacks`];
    if (markOf(ending) !== mark) return [`${mark} was given the receipt of ${markOf(ending)}`];
    const agrees =
      outcome === ending.outcome ||
      outcome === 'unknown' ||
      (ending.outcome === 'unknown' && settled.has(id));
    return agrees ? [] : [`${mark} was told ${outcome}, and the ledger says ${String(ending.outcome)}`];
  });
}

function wrongEndings(entries: Entry[]): string[] {
  const ended = entries.filter(isEnding).map(({ receiptId = '' }) => receiptId);
  const known = new Set(ended);
  const open = entries.filter(({ kind, receiptId = '' }) => kind === 'intent' && !known.has(receiptId));
  return [
    ...repeated(ended).map((id) => `${id} ended again`),
    ...open.map((intent) => `${markOf(intent)} has an intent and no ending`),
  ];
}

/** By the vendors' own count. A model's output is billed if it reached the caller. */
export function billsOf({ effects, answers }: Pick<History, 'effects' | 'answers'>): History['bounds'] {
  const of = (wanted: string): Effect[] => effects.filter(({ kind }) => kind === wanted);
  const delivered = answers.filter(({ kind, code }) => kind === 'chat' && code === 'ok');
  return {
    texter: of('text').length * TEXT_MICRO_USD,
    writer: of('chat').length * USAGE.input * PRICE.input + delivered.length * USAGE.output * PRICE.output,
    refunds: sumOf(of('refund').map(({ amount }) => amount)),
  };
}

function overspending(history: History): string[] {
  const { bounds, accounts } = history;
  const bills = billsOf(history);
  const used = {
    texter: Math.max(bills.texter, accounts.texter.spent),
    writer: Math.max(bills.writer, accounts.writer.spent),
    refunds: bills.refunds,
  };
  return (['texter', 'writer', 'refunds'] as const)
    .filter((name) => used[name] > bounds[name])
    .map((name) => `${name} used ${used[name]} of ${bounds[name]}`);
}

function miscounts(history: History, entries: Entry[]): string[] {
  const { accounts, answers } = history;
  const bills = billsOf(history);
  const texts = new Set(answers.filter(({ kind }) => kind === 'text').map(({ mark }) => mark));
  const sent = entries.filter(
    (entry) =>
      isEnding(entry) && texts.has(markOf(entry)) && /^(succeeded|failed|unknown)$/.test(entry.outcome ?? ''),
  );
  return [
    ...(['texter', 'writer'] as const).flatMap((agent) => {
      const { spent, reserved, stored } = accounts[agent];
      return [
        spent < bills[agent] && `${agent} was charged ${spent}, and billed ${bills[agent]}`,
        spent !== stored && `${agent} spent ${spent} by Redis, and ${stored} by SQL`,
        reserved !== 0 && `${agent} still has ${reserved} reserved`,
      ];
    }),
    accounts.texter.spent !== sent.length * TEXT_MICRO_USD &&
      `texter was charged ${accounts.texter.spent} for ${sent.length} calls that were sent`,
  ].filter((fault) => fault !== false);
}

async function ledgerFaults({ text, vkey, checkpoints }: History['ledger']): Promise<string[]> {
  const key = Verifier.of(vkey);
  const earlier = checkpoints.flatMap((note) => checkpointOf(note) ?? []);
  if (!key || earlier.length < checkpoints.length) return ['the key or a checkpoint is malformed'];
  return verifyExport(jsonLines([Buffer.from(text)]), { keys: [key], earlier }).then(
    () => [],
    (error: unknown) => [messageOf(error)],
  );
}

function idleness({ calls, effects, faults, searches, ledger }: History): string[] {
  return [
    ...Object.entries(faults).map(([name, count]) => count === 0 && `${name} never struck`),
    ...Object.entries(searches).map(
      ([place, { sawLandmark }]) => !sawLandmark && `${place} were not searched`,
    ),
    effects.length < Math.max(calls * EFFECTS_SHARE_MIN, 1) &&
      `only ${effects.length} of ${calls} calls took effect`,
    ledger.checkpoints.length === 0 && 'no checkpoint was taken during the run',
  ].filter((fault) => fault !== false);
}

function vacuities(history: History): string[] {
  const heard = new Set(history.answers.map(({ kind, code }) => `${kind} ${code}`));
  const wanted = [
    'text budget_exceeded',
    'chat budget_exceeded',
    'refund limit_exceeded',
    'text ok',
    'chat ok',
    'refund ok',
  ];
  const entries = entriesOf(history.ledger.text);
  return [
    ...idleness(history),
    ...wanted.map((answer) => !heard.has(answer) && `no caller heard "${answer}"`),
    !entries.some(({ outcome }) => outcome === 'unknown') && 'no outcome was unknown',
    !entries.some(({ kind }) => kind === 'replay') && 'no call was replayed',
  ].filter((fault) => fault !== false);
}
