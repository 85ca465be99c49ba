import { z } from 'zod';
import {
  type Agent,
  JSON_DEPTH_MAX,
  type ListedTool,
  Refusal,
  type Result,
  type Snapshot,
} from '#libs/contracts';
import { checked, listing, withBuiltIns } from '#libs/inquiry';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson, stringifyJson } from '#libs/json';
import { QueryText, ResultLimit } from './query.js';
import { searchTools } from './search.js';

export interface Seeker {
  snapshot: Snapshot;
  agent: Agent;
}

interface Call {
  tool: string;
  args: JsonObject;
}

const ToolName = z.string().describe('A name or id that search_tools gave.');
const SearchArguments = z.strictObject({
  query: QueryText.describe(
    'The job in a few words, such as "refund a payment". Name the service if you know it.',
  ),
  limit: ResultLimit.describe('How many tools to give.'),
});
const DescribeArguments = z.strictObject({ name: ToolName });
const CallArguments = z.strictObject({
  name: ToolName,
  arguments: z
    .looseObject({})
    .optional()
    .describe("The tool's arguments, as describe_tool gave their schema."),
});

const TOOLS: ReadonlySet<ListedTool> = new Set([
  listing(
    'search_tools',
    'Finds the tools that can do a job. You have many more tools than are listed, so search before you say that ' +
      'something cannot be done. Then use describe_tool and call_tool.',
    SearchArguments,
  ),
  listing(
    'describe_tool',
    "Gives a tool's description and the JSON Schema of its arguments. Use it before a first call to the tool.",
    DescribeArguments,
  ),
  {
    ...listing(
      'call_tool',
      'Calls a tool by name. Where an answer tells you to use another tool, such as get_receipt, call it with this too.',
      CallArguments,
    ),
    // It is as harmful as the worst tool behind it.
    readOnly: false,
    destructive: true,
  },
]);
const NAMES = new Set([...TOOLS].map(({ id }) => id));

/** What an agent's tool list shows. It is the same object for as long as the snapshot is. */
export function listOf(seeker: Seeker): ReadonlySet<ListedTool> {
  return seeker.agent.discovery === 'progressive' ? TOOLS : withBuiltIns(seeker);
}

export function isDiscoveryTool(name: string): boolean {
  return NAMES.has(name);
}

/**
 * The result, or else the call to make as any other is made. `call_tool` does not look its tool up: policy
 * does, so that a hidden or missing one ends as it would if called by name.
 */
export async function answerDiscovery(
  seeker: Seeker,
  call: Call,
): Promise<{ result: Result } | { call: Call }> {
  if (seeker.agent.discovery !== 'progressive') return { call };
  switch (call.tool) {
    case 'search_tools':
      return resultOf(await search(seeker, call.args));
    case 'describe_tool':
      return resultOf(describe(seeker, call.args));
    case 'call_tool':
      return { call: innerCallOf(call.args) };
    default:
      return { call };
  }
}

async function search(seeker: Seeker, args: JsonObject): Promise<object> {
  const { query, limit } = checked(SearchArguments, args);
  const tools = await searchTools(seeker.snapshot, withBuiltIns(seeker), query, limit);
  const next =
    (tools[0]?.confidence ?? 'low') === 'low'
      ? 'No tool matched well. If none fits, search again with the words that an API would use, such as "create invoice".'
      : 'Use describe_tool on the one that fits, then call_tool.';
  return { tools, next };
}

function describe(seeker: Seeker, args: JsonObject): object {
  const { name } = checked(DescribeArguments, args);
  const tool = [...withBuiltIns(seeker)].find(({ id, listedName }) => id === name || listedName === name);
  if (!tool) throw new Refusal('unknown_tool', 'There is no such tool. Find one with search_tools.');
  const { id, listedName, title, description, inputSchema, outputSchema, readOnly, destructive } = tool;
  return { id, name: listedName, title, description, inputSchema, outputSchema, readOnly, destructive };
}

// The arguments go round the check, whose copy of a number may have lost digits.
function innerCallOf({ arguments: given, ...others }: JsonObject): Call {
  const { name } = checked(CallArguments, others);
  const args = typeof given === 'string' ? parsed(given) : (given ?? {});
  if (isJsonObject(args)) return { tool: name, args };
  throw new Refusal(
    'invalid_arguments',
    'Correct the arguments and call again: arguments: expected an object.',
  );
}

/** Some models write an object with no declared members as JSON text. */
function parsed(text: string): Json | undefined {
  try {
    return parseJson(text, JSON_DEPTH_MAX - 1);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

function resultOf(value: object): { result: Result } {
  return { result: { encoding: 'json', body: stringifyJson(value) } };
}
