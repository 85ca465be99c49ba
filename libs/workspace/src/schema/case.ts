import { z } from 'zod';
import { CASE_INTENTS, duration, MODULE_NAME, Name, SCOPE_TYPES, SIGNAL_NAME } from '#libs/contracts';
import { isWord } from '../words.js';
import { AgentSection } from './agent.js';
import { Usd } from './models.js';
import { choiceCause, FormatVersion, named, section } from './parts.js';

const BINDINGS_MAX = 32;

const groups = (grant: string) => z.array(Name).max(256).optional().describe(`The groups that may ${grant}.`);

function choice<const T extends string>(kind: string, known: readonly T[]) {
  const unknown = (input: unknown): string =>
    typeof input === 'string' && isWord(input) ? `unknown ${kind} "${input}"; ` : '';
  return z.enum(known, { error: ({ input }) => unknown(input) + choiceCause(input, [...known]) });
}

const Schema = z.record(z.string(), z.unknown());

export const WorkerSection = section({
  url: z.string().max(2048).optional().describe('Where its COMMAND is posted.'),
  allow_private: z.boolean().optional().describe('Allows loopback and private addresses.'),
  serviceAccount: z
    .string()
    .regex(/^(agent:)?[a-z0-9_-]{1,64}$/, 'use 1 to 64 lower-case letters, digits, "_" or "-"')
    .optional()
    .describe('A stable identity. Without it, each dispatch has one of its own.'),
  module: z
    .string()
    .regex(MODULE_NAME, 'expected the name of a file in the modules folder, such as "precheck", with no path')
    .optional()
    .describe('In place of "url": a module that the operator installed.'),
});

export const BindingSection = section({
  name: Name,
  capability: z.string().min(1).max(128).describe('What the worker is asked for. The COMMAND repeats it.'),
  worker: WorkerSection,
  permissionIntent: z
    .array(choice('intent', CASE_INTENTS))
    .max(64)
    .nullish()
    .describe('What the worker may do on the case. [read-context] by default.'),
  deadline: duration('1s', '30d').optional().describe('From each dispatch. 24h by default.'),
  start: z
    .union(
      [z.enum(['case', 'request']), section({ signal: z.string().regex(SIGNAL_NAME) })],
      'expected case, request or { signal: NAME }',
    )
    .optional()
    .describe('With the case by default.'),
  inputSchema: Schema.optional().describe(
    'A JSON Schema: the part of the context that the worker is handed.',
  ),
  outputSchema: Schema.optional().describe('A JSON Schema: the part of its output that joins the context.'),
  tools: AgentSection.shape.tools.describe('Globs over tool identities. The worker sees no other tool.'),
  models: AgentSection.shape.models.describe('Globs over model names. The worker sees no other model.'),
  budget_usd: Usd.optional().describe('A hard limit on what this binding spends on one case.'),
});

export const CaseFile = section({
  version: FormatVersion.optional(),
  name: Name,
  authorization: section({
    read: groups('read a case'),
    write: groups('open, read and change a case'),
    claim: groups('claim its work items'),
    admin: groups('do all that "write" may, start its bindings and close it'),
  }).describe('Groups of agents or people, by the grant that they hold on every such case.'),
  scope: named(
    z.string().regex(/^[A-Za-z_]\w{0,63}$/, 'use letters, digits or "_"'),
    choice('type', SCOPE_TYPES),
  ).describe("The members that a case's scope must have, with their types."),
  bindings: z.array(BindingSection).max(BINDINGS_MAX).nullish(),
});
