import { billsOf, entriesOf, type Verdict } from './checker.js';
import type { History } from './history.js';

const SHOWN_MAX = 5;

function listed(counts: Iterable<[string, number | string]>): string {
  return [...counts].map(([name, count]) => `${name} ${count}`).join(', ');
}

function tally(names: string[]): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return listed([...counts].sort(([, a], [, b]) => b - a)) || 'none';
}

export function reportOf(history: History, verdict: Verdict, logs: string): string {
  const { calls, answers, effects, bounds, faults, searches, ledger } = history;
  const entries = entriesOf(ledger.text);
  const bills = billsOf(history);
  const figures = {
    calls: `${calls}, in ${answers.length} requests`,
    faults: listed(Object.entries(faults)),
    answers: tally(answers.map(({ code }) => code)),
    effects: `${effects.length}: ${tally(effects.map(({ kind }) => kind))}`,
    entries: `${entries.length}: ${tally(entries.map(({ kind, outcome }) => (kind === 'outcome' ? String(outcome) : kind)))}`,
    billed: listed(
      (['texter', 'writer', 'refunds'] as const).map((name) => [name, `${bills[name]} of ${bounds[name]}`]),
    ),
    searched: listed(
      Object.entries(searches).map(([place, { bytes }]) => [place, `${(bytes / 1e6).toFixed(1)} MB`]),
    ),
    errors: tally([...logs.matchAll(/"level":"error".*"msg":("[^"]*")/g)].map(([, message = '']) => message)),
  };
  const claims = Object.entries(verdict).flatMap(([claim, against]) => [
    against.length === 0 ? `pass  ${claim}` : `FAIL  ${claim} (${against.length})`,
    ...against.slice(0, SHOWN_MAX).map((fault) => `        ${fault}`),
  ]);
  return [...Object.entries(figures).map(([name, text]) => name.padEnd(10) + text), '', ...claims].join('\n');
}
