import { outlineOf } from '#libs/authz';
import { type JsonSchema, type ListedTool, oncePer, Refusal } from '#libs/contracts';
import { abridged, listedSchemaOf } from '#libs/openapi';

const ANSWER_LENGTH_MAX = 32_000;
const NOTICE = 'This schema is shortened too. Ask for an argument further in.';

/** `wholeSchema` is there only where the list shows less. */
export type ShownTool = ListedTool & { wholeSchema?: JsonSchema };

export const shownOf = oncePer((tool: ListedTool): ShownTool => {
  // Shortening knows only the importer's own style of schema. A third party's is listed as it was reviewed.
  if (tool.upstreamName !== undefined) return tool;
  const inputSchema = listedSchemaOf(tool.inputSchema);
  return inputSchema === tool.inputSchema ? tool : { ...tool, inputSchema, wholeSchema: tool.inputSchema };
});

/** The schema of one argument of a tool among `tools`. A path passes through lists and unions. */
export function schemaOfArgument(tools: ReadonlySet<ShownTool>, name: string, path: string): JsonSchema {
  const tool = [...tools].find(({ id, listedName }) => id === name || listedName === name);
  if (!tool) throw new Refusal('unknown_tool', 'There is no such tool. List the tools to see their names.');
  const root = tool.wholeSchema ?? tool.inputSchema;
  const { $defs, ...top } = root;
  let part: unknown = top;
  for (let rest = path.replace(/\[\d*\]/g, ''); rest !== '';) {
    const { properties, items } = outlineOf(part, root);
    const members = new Map([...outlineOf({ anyOf: items }, root).properties, ...properties]);
    // A name may hold dots itself, so the longest that fits is taken.
    const [step] = [...members.keys()]
      .filter((each) => `${rest}.`.startsWith(`${each}.`))
      .sort((a, b) => b.length - a.length);
    if (step === undefined) {
      const names = [...members.keys()].join(', ').slice(0, 2000).toWellFormed() || 'none';
      throw new Refusal('invalid_arguments', `The tool has no such argument. The names there are: ${names}.`);
    }
    [part, rest] = [members.get(step), rest.slice(step.length + 1)];
  }
  return abridged({ allOf: [part], $defs }, ANSWER_LENGTH_MAX, NOTICE);
}
