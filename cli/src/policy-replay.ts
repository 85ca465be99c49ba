import type { CaseSummary, Policy, Receipt } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import type { StoredArguments } from '#libs/recording';
import { type History, type Judgement, replay as replayHistory, type Replayed } from '#libs/rehearsal';
import { type AdminClient, AdminRefusal } from './admin-client.js';
import { exactlyFrom } from './case-report.js';
import { EXIT } from './exit.js';
import { findGateway } from './locate.js';
import { counted, harmless, note } from './output.js';
import { compileFolder } from './policy.js';
import { warningLines } from './report.js';
import type { Target } from './target.js';

const PAGE_SIZE = 200;

export interface ReplayOptions extends Target {
  agent?: string;
  case?: string;
  tool?: string;
  from?: string;
  to?: string;
  limit?: number;
  check?: boolean;
  json?: boolean;
}

type Listed = Exclude<Replayed, { result: 'skipped' }>;

/** Each call is written as it is found, so a long history takes no more memory than a short one. */
export async function replay(folder: string, options: ReplayOptions): Promise<void> {
  const { json } = options;
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const { compiled, warnings } = valid;
  if (!json) warningLines(warnings).forEach(note);
  const { admin } = await findGateway(options, folder);
  const history = historyAt(
    admin.within(options.workspace ?? (process.env.COUNTERFOIL_WORKSPACE || compiled.workspace)),
    options,
  );

  const counts = { changed: 0, unchanged: 0, undecidable: 0, skipped: 0 };
  const opening = '{"calls":[';
  let listed = 0;
  for await (const call of replayHistory({ ...compiled, version: 1 }, history)) {
    counts[call.result]++;
    if (call.result === 'skipped' || call.result === 'unchanged') continue;
    const text = json
      ? (listed++ === 0 ? opening : ',') + harmless(JSON.stringify(call))
      : `${harmless(lineOf(call))}\n`;
    // The reader may have left, as `head` does.
    if (!(await written(text))) break;
  }

  const ok = !(options.check && counts.changed > 0);
  const closing = harmless(JSON.stringify({ ok, problems: [], warnings, ...counts })).slice(1);
  await written(json ? `${listed === 0 ? opening : ''}],${closing}\n` : `${summaryOf(counts)}\n`);
  if (!ok) process.exitCode = EXIT.invalid;
}

function historyAt(
  workspace: AdminClient,
  { agent, case: caseId, tool, from, to, limit = Infinity }: ReplayOptions,
): History {
  return {
    async *pages() {
      let before: number | undefined;
      let left = limit;
      do {
        const query = { agent, case: caseId, tool, from, to, before, limit: Math.min(left, PAGE_SIZE) };
        const page = await workspace.get<{ receipts: Receipt[]; nextBefore?: number }>(['receipts'], query);
        yield page.receipts;
        left -= page.receipts.length;
        before = page.nextBefore;
      } while (before !== undefined && left > 0);
    },
    async argumentsOf(id) {
      try {
        return (await workspace.get<StoredArguments>(['receipts', id, 'arguments'])).arguments;
      } catch (error) {
        if (error instanceof AdminRefusal && error.body.code === 'not_found') return undefined;
        throw error;
      }
    },
    async caseOf(id) {
      const { definition, scope } = await exactlyFrom<CaseSummary>(workspace.download(['cases', id]));
      return { definition, scope: stringifyJson(scope) };
    },
    policiesOf: async (version) =>
      (await workspace.get<{ policies: Policy[] }>(['versions', String(version), 'policies'])).policies,
  };
}

function written(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

function lineOf(call: Listed): string {
  const change =
    call.result === 'undecidable'
      ? 'undecidable: its arguments are erased'
      : [labelOf(call.wouldBe), whyOf(call.wouldBe)].join(': ');
  return [call.id, call.receivedAt, call.agent, call.tool, `${labelOf(call.was)} -> ${change}`].join('  ');
}

function labelOf({ decision, approvers }: Judgement): string {
  return decision === 'hold' ? `hold (${approvers.join(', ')})` : decision;
}

function whyOf({ decision, policies, reason = '' }: Judgement): string {
  return policies.length > 0 && decision !== 'invalid' ? policies.join(', ') : reason;
}

function summaryOf({ changed, unchanged, undecidable, skipped }: Record<Replayed['result'], number>): string {
  const all = counted(changed + unchanged + undecidable + skipped, 'call');
  return `${all}: ${changed} would change, ${unchanged} would not, ${undecidable} undecidable, ${skipped} never reached policy.`;
}
