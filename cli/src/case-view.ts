import { type CaseEvent, type CaseSummary, formatUsd, type PlanItem } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import type { CaseReport } from './case-report.js';
import { table } from './output.js';
import { outcomeOf } from './receipt-view.js';

const DETAIL_LENGTH_MAX = 120;
// The other sections have these, or they mean little to a reader.
const UNSHOWN = ['runId', 'worker', 'expiresAt', 'snapshotVersion', 'version'];

type Rows = Parameters<typeof table>[0];

/** A line a case. */
export function caseTable(cases: CaseSummary[]): string {
  return table([
    ['ID', 'OPENED', 'DEFINITION', 'STATE', 'OPENED BY', 'SCOPE'],
    ...cases.map((each) => [
      each.id,
      each.openedAt,
      each.definition,
      each.state,
      each.openedBy,
      briefly(each.scope),
    ]),
  ]);
}

export function formatCase(report: CaseReport): string {
  const { planItems, subCases, timeline, receipts, cost } = report;
  const facts = table([
    ['id', report.id],
    ['definition', report.definition],
    ['state', report.state],
    ['scope', stringifyJson(report.scope)],
    ['opened', `${report.openedAt} by ${report.openedBy}`],
    ...(report.closedAt ? [[report.state, report.closedAt]] : []),
    ...(report.parentId ? [['parent', report.parentId]] : []),
  ]);
  return [
    facts,
    section('Bindings', ['BINDING', 'WORKER', 'STARTED', 'STATE'], planItems.flatMap(rowsOfItem)),
    ...(subCases.length > 0 ? [`Sub-cases\n${caseTable(subCases)}`] : []),
    section('Timeline', ['AT', 'EVENT', 'BY', 'DETAILS'], timeline.map(rowOfEvent)),
    section(
      'Receipts',
      ['ID', 'RECEIVED', 'BINDING', 'TOOL', 'OUTCOME', 'VERIFICATION'],
      receipts.map(({ id, receivedAt, binding, tool, verification, ...ending }) => [
        id,
        receivedAt,
        binding,
        tool,
        outcomeOf(ending),
        verification,
      ]),
    ),
    section(
      `Cost: $${formatUsd(cost.microUsd)}`,
      ['BINDING', 'KIND', 'NAME', 'CALLS', 'TOKENS IN', 'TOKENS OUT', 'USD'],
      cost.usage.map((row) => [
        row.binding,
        row.kind,
        row.name,
        row.calls,
        row.inputTokens + row.cacheReadTokens + row.cacheWriteTokens,
        row.outputTokens,
        formatUsd(row.microUsd),
      ]),
    ),
  ].join('\n\n');
}

function section(title: string, headings: string[], rows: Rows): string {
  return `${title}\n${rows.length > 0 ? table([headings, ...rows]) : 'None.'}`;
}

function rowsOfItem({ binding, state, runs }: PlanItem): Rows {
  if (runs.length === 0) return [[binding, '', '', state]];
  return runs.map(({ worker, startedAt, outcome, expiresAt }) => [
    binding,
    worker,
    startedAt,
    outcome ?? `active until ${expiresAt}`,
  ]);
}

function rowOfEvent({ sequence, at, type, by, ...details }: CaseEvent): Rows[number] {
  const shown = Object.entries(details).filter(([name]) => !UNSHOWN.includes(name));
  // A worker's name repeats the case's id, and would push all else off the screen.
  const who = by.replace(/^(agent:worker-)case_\w+-(\w+)-.*/, '$1…$2');
  return [at, type, who, shown.map(([name, value]) => `${name}=${briefly(value)}`).join(' ')];
}

function briefly(value: unknown): string {
  const text = typeof value === 'string' && /^[\w.:-]+$/.test(value) ? value : stringifyJson(value);
  return text.length > DETAIL_LENGTH_MAX ? `${text.slice(0, DETAIL_LENGTH_MAX - 1).toWellFormed()}…` : text;
}
