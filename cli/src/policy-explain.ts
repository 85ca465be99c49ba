import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import type { PolicyResult } from '#libs/authz';
import { type Actor, type CompiledWorkspace, messageOf, suggestion } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '#libs/json';
import { type CallExplanation, explainCall } from '#libs/rehearsal';
import { agentNamesOf, imaginedAgentOf, imaginedWorkerOf } from '#libs/route';
import { Failure } from './exit.js';
import { harmless, note, print, printJson, table } from './output.js';
import { compileFolder } from './policy.js';
import { warningLines } from './report.js';

export interface ExplainOptions {
  agent: string;
  tool: string;
  arguments: string;
  case?: string;
  scope?: string;
  json?: boolean;
}

export async function explain(folder: string, options: ExplainOptions): Promise<void> {
  const { tool, json } = options;
  const args = await objectIn('--arguments', options.arguments, '{"body": {"amount": 100}}');
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const { compiled, warnings } = valid;
  const agent = imaginedAgentOf(compiled, options.agent)?.name;
  if (agent === undefined) {
    const hint = suggestion(options.agent, agentNamesOf(compiled));
    throw new Failure(`There is no agent "${options.agent}" in ${folder}.${hint}`);
  }

  const explanation = await explainCall(
    { ...compiled, version: 1 },
    { ...(await actorOf(compiled, agent, options)), tool, args },
  );
  if (json) printJson({ ok: true, problems: [], warnings, ...explanation });
  else {
    warningLines(warnings).forEach(note);
    print(sectionsOf(explanation).filter(Boolean).join('\n\n'));
  }
}

async function actorOf(compiled: CompiledWorkspace, agent: string, options: ExplainOptions): Promise<Actor> {
  if (options.case === undefined && options.scope === undefined) return { agent };
  const [, definition, binding] = /^([^.]+)\.([^.]+)$/.exec(options.case ?? '') ?? [];
  if (!definition || !binding)
    throw new Failure('Give --case a definition and a binding, such as loan.assess.');
  const scope = stringifyJson(await objectIn('--scope', options.scope ?? '{}', '{"order_id": "A-17"}'));
  const worker = imaginedWorkerOf(compiled, agent, { definition, binding, scope });
  if ('fault' in worker) throw new Failure(worker.fault);
  return worker;
}

async function objectIn(option: string, given: string, example: string): Promise<JsonObject> {
  let args: Json;
  try {
    const written =
      given === '-'
        ? await text(process.stdin)
        : given.startsWith('@')
          ? await readFile(given.slice(1), 'utf8')
          : given;
    args = parseJson(written.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new Failure(`Cannot read ${option} as JSON: ${messageOf(error)}`);
  }
  if (isJsonObject(args)) return args;
  throw new Failure(`${option} must be a JSON object, such as ${example}.`);
}

function sectionsOf(explanation: CallExplanation): (string | false | undefined)[] {
  const { decision, inScope, limits, dedupeBy } = explanation;
  const limitRows = limits.map(({ tool, sum, max, window, per, adds, neverFits }) => [
    tool,
    sum ?? 'calls',
    `${max} each ${window}`,
    per,
    neverFits ? `${adds}, which never fits` : adds,
  ]);
  return [
    harmless(headlineOf(explanation)),
    inScope &&
      (inScope.length === 0
        ? 'No policy has this call in its scope.'
        : table([['POLICY', 'EFFECT', 'RESULT'], ...inScope.map(rowOf)])),
    limits.length > 0
      ? table([['LIMIT ON', 'COUNTS', 'MAX', 'PER', 'THIS CALL ADDS'], ...limitRows])
      : (decision === 'allow' || decision === 'hold') && 'No limit counts it.',
    dedupeBy && harmless(`With no idempotency key, calls with the same ${dedupeBy} are one call.`),
  ];
}

function headlineOf({ decision, policies, approvers, reason = '', limits }: CallExplanation): string {
  const by = policies.join(', ');
  const caveat = limits.some(({ neverFits }) => neverFits) ? ' A limit refuses it all the same.' : '';
  switch (decision) {
    case 'allow':
      return `Allowed by ${by}.${caveat}`;
    case 'hold':
      return `Held by ${by}, for approval from ${approvers.join(' and ')}.${caveat}`;
    case 'deny':
      return `Denied. The agent is told: ${reason}`;
    case 'invalid':
      return `Invalid. The agent is told: ${reason}`;
    case 'hidden':
      return `Hidden. ${reason}`;
  }
}

function rowOf(policy: PolicyResult): string[] {
  const { id, effect, approvers } = policy;
  const result =
    policy.result === 'failed'
      ? `fails: ${policy.detail ?? policy.reason}`
      : policy.result === 'matched'
        ? 'matches'
        : 'does not match';
  return [
    id,
    approvers ? `forbid, unless ${approvers} approves` : effect,
    policy.asOpener ? `${result}, for the case's opener` : result,
  ];
}
