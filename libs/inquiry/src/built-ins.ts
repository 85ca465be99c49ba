import { z } from 'zod';
import { canHold, visibleTools } from '#libs/authz';
import { type Agent, type ListedTool, oncePer, Refusal, type Result, type Snapshot } from '#libs/contracts';
import { approximate, type JsonObject } from '#libs/json';
import { inquireAfterApproval } from './approval.js';
import type { Asker, InquiryDeps } from './inquiry.js';
import { adviceOnReceipt, inquireAfterReceipt } from './receipt.js';
import { schemaOfArgument, shownOf, type ShownTool } from './schemas.js';
import { WAIT_MS_MAX } from './waits.js';

// These only read what is the agent's own, so they need no permit and leave no receipt.

const WAIT_SECONDS_MAX = WAIT_MS_MAX / 1000;

interface BuiltIn {
  listed: ListedTool;
  isUsefulIn(snapshot: Snapshot, tools: ShownTool[]): boolean;
  answer(
    deps: InquiryDeps,
    asker: Asker,
    args: JsonObject,
    tools: ReadonlySet<ShownTool>,
  ): Promise<object> | object;
}

const waitSeconds = (fallback: number) =>
  z
    .number()
    .min(0)
    .default(fallback)
    .describe(`How long to wait. More than ${WAIT_SECONDS_MAX} counts as ${WAIT_SECONDS_MAX}.`);

const ReceiptArguments = z.strictObject({
  id: z.string().describe('The receipt id, which starts with rcpt_.'),
  wait_seconds: waitSeconds(0),
});
const ApprovalArguments = z.strictObject({
  approvalId: z.string().describe('The approval id, which starts with apr_.'),
  wait_seconds: waitSeconds(WAIT_SECONDS_MAX),
});
const SchemaArguments = z.strictObject({
  tool: z.string().describe("The tool's name."),
  argument: z.string().max(1024).default('').describe('Such as body.shipping.address. Leave it out for all.'),
});

// A vendor's tool has a dot in its identity, and "__" or a digest in its listed name, so none can clash.
const BUILT_INS: BuiltIn[] = [
  {
    listed: listing(
      'get_receipt',
      'Tells what became of one of your tool calls, and whether its effect is verified. Use it when a result says ' +
        'that the effect is pending or the outcome unknown, rather than repeat the call. With wait_seconds, it ' +
        'answers as soon as the receipt is no longer pending.',
      ReceiptArguments,
    ),
    isUsefulIn: () => true,
    async answer(deps, asker, args) {
      const { id, wait_seconds } = checked(ReceiptArguments, args);
      const receipt = await inquireAfterReceipt(deps, asker, id, wait_seconds * 1000);
      return { next: adviceOnReceipt(receipt), ...receipt };
    },
  },
  {
    listed: listing(
      'wait_for_approval',
      'Waits for a person to approve or reject one of your calls that was held. It does not run the call: once ' +
        'it is approved, make the call again with the same arguments.',
      ApprovalArguments,
    ),
    isUsefulIn: canHold,
    answer(deps, asker, args) {
      const { approvalId, wait_seconds } = checked(ApprovalArguments, args);
      return inquireAfterApproval(deps, asker, approvalId, wait_seconds * 1000);
    },
  },
  {
    listed: listing(
      'get_schema',
      "Gives the JSON Schema of one argument of a tool, where the tool's own schema says that it is shortened.",
      SchemaArguments,
    ),
    isUsefulIn: (_, tools) => tools.some(({ wholeSchema }) => wholeSchema),
    answer(_deps, _asker, args, tools) {
      const { tool, argument } = checked(SchemaArguments, args);
      return schemaOfArgument(tools, tool, argument);
    },
  },
];

export const BUILT_IN_TOOLS = BUILT_INS.map(({ listed }) => listed);

const listsIn = oncePer((snapshot: Snapshot) =>
  oncePer((agent: Agent): ReadonlySet<ListedTool> => {
    const tools = [...visibleTools(snapshot, agent)].map(shownOf);
    if (tools.length === 0) return new Set();
    return new Set([
      ...tools,
      ...BUILT_INS.filter((each) => each.isUsefulIn(snapshot, tools)).map(({ listed }) => listed),
    ]);
  }),
);

/** All that an agent's tool list shows. It is the same object for as long as the snapshot is. */
export function withBuiltIns({
  snapshot,
  agent,
}: {
  snapshot: Snapshot;
  agent: Agent;
}): ReadonlySet<ListedTool> {
  return listsIn(snapshot)(agent.seesAs ?? agent);
}

export function isBuiltIn(name: string): boolean {
  return BUILT_INS.some(({ listed }) => listed.id === name);
}

/** Undefined where `tools` lacks it, so that the call can end as one to any unknown tool does. */
export async function answerBuiltIn(
  deps: InquiryDeps,
  asker: Asker,
  tools: ReadonlySet<ListedTool>,
  { tool, args }: { tool: string; args: JsonObject },
): Promise<Result | undefined> {
  const builtIn = BUILT_INS.find(({ listed }) => listed.id === tool && tools.has(listed));
  return (
    builtIn && { encoding: 'json', body: JSON.stringify(await builtIn.answer(deps, asker, args, tools)) }
  );
}

export function listing(name: string, description: string, args: z.ZodType): ListedTool {
  const { $schema, ...inputSchema } = z.toJSONSchema(args, { io: 'input' });
  return { id: name, listedName: name, description, inputSchema, readOnly: true, destructive: false };
}

export function checked<T>(schema: z.ZodType<T>, args: JsonObject): T {
  // Some models send null for an argument that they mean to leave out.
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  const { data, error } = schema.safeParse(approximate(given));
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) =>
    [...path, message.slice(0, 200).toWellFormed()].join(': '),
  );
  throw new Refusal('invalid_arguments', `Correct the arguments and call again: ${problems.join('; ')}.`);
}
