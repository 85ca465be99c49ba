import { z } from 'zod';
import { matchesGlob } from '#libs/cel';
import type { Json } from '#libs/json';
import { askOf, type BrokerLink } from './ask.js';
import { bodyFrom, BrokerFault, requestTo } from './broker.js';
import { TITLE } from './composio.js';

// Schemas are large, and a page must fit in one answer.
const PAGE_SIZE = 100;
const PAGES_MAX = 100;
const WRITE_TAGS = ['createHint', 'updateHint', 'destructiveHint'];

const Item = z.object({
  slug: z.string(),
  name: z.string().optional(),
  description: z.string().optional(),
  input_parameters: z.unknown(),
  tags: z.array(z.string()).default([]),
});
const Page = z.object({ items: z.array(Item), next_cursor: z.string().nullish() });

/** The chosen tools of the pinned toolkit, in the shape of MCP's `tools/list`, or why they cannot be had. */
export async function listComposioTools(
  link: BrokerLink,
  { timeoutMs, toolsMax, bytesMax }: { timeoutMs: number; toolsMax: number; bytesMax: number },
): Promise<Json[] | string> {
  const { broker, name } = link.connection;
  if (broker?.name !== 'composio') return `${name} has no tools to list`;
  const { toolkit, version, operations } = broker;
  const query = {
    toolkit_slug: toolkit,
    [`toolkit_versions[${toolkit}]`]: version,
    limit: String(PAGE_SIZE),
  };
  const endsAt = performance.now() + timeoutMs;
  const tools: Json[] = [];
  try {
    for (let pages = 0, cursor = ''; pages < PAGES_MAX; pages++) {
      const ask = askOf(link, Math.max(Math.ceil(endsAt - performance.now()), 1));
      const page = bodyFrom(
        TITLE,
        await ask(requestTo('GET', '/tools', { ...query, ...(cursor && { cursor }) })),
        Page,
      );
      if (pages === 0 && page.items.length === 0)
        return `Composio has no tools for ${toolkit} at version ${version}`;
      tools.push(...page.items.filter(({ slug }) => isChosen(slug, operations)).map(toolOf));
      if (tools.length > toolsMax || JSON.stringify(tools).length > bytesMax)
        return 'there are too many for a lock file; narrow "operations"';
      if (!page.next_cursor) return tools;
      if (page.next_cursor === cursor) break;
      cursor = page.next_cursor;
    }
    return "Composio's list does not end";
  } catch (error) {
    if (error instanceof BrokerFault) return error.message;
    throw error;
  }
}

function isChosen(slug: string, operations: string[]): boolean {
  const matching = operations.filter((glob) => matchesGlob(glob.replace(/^!\s*/, ''), slug));
  const excludes = (glob: string): boolean => glob.startsWith('!');
  return (matching.length > 0 || operations.every(excludes)) && !matching.some(excludes);
}

/** Its output schema is left out, since that describes Composio's envelope. */
function toolOf({
  slug,
  name,
  description,
  input_parameters: inputSchema,
  tags,
}: z.infer<typeof Item>): Json {
  const writes = WRITE_TAGS.some((tag) => tags.includes(tag));
  const annotations = {
    ...((writes || tags.includes('readOnlyHint')) && { readOnlyHint: !writes }),
    ...(tags.includes('destructiveHint') && { destructiveHint: true }),
  };
  return { name: slug, title: name, description, inputSchema, annotations } as Json;
}
