import { outlineOf } from '#libs/authz';
import type { Capability, JsonSchema, ListedTool, Tool } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { type Action, actionOfClauses, actionOfTool } from './actions.js';
import { wordsOf } from './words.js';

const TEXT_LENGTH_MAX = 2000;
const SUMMARY_LENGTH_MAX = 200;
const ARGUMENTS_MAX = 64;
const CHOICES_MAX = 8;
const GROUPS = new Set(['path', 'query', 'header', 'body', 'variables']);

export const FIELDS = [
  'name',
  'summary',
  'detail',
  'features',
  'arguments',
  'keywords',
  'connection',
] as const;
export type Field = (typeof FIELDS)[number];

/** A built-in tool has only what a list shows. */
export type AnyTool = ListedTool & Partial<Tool>;

/** A tool or a capability, as search sees it. */
export interface Subject {
  /** Exactly one of these two is there. */
  tool?: AnyTool;
  capability?: Capability;
  id: string;
  /** Empty where it has none. */
  connection: string;
  action: Action;
  /** It reads a collection, rather than one thing. */
  lists: boolean;
  /** The segments in its path. The plain way to do a job tends to have few. */
  depth: number;
  deprecated: boolean;
}

export type Described = Subject & { texts: Partial<Record<Field, string>> };

const METHOD_WORDS: Record<string, string> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};

/** `capabilities` are those that bind the tool. */
export function describedTool(tool: AnyTool, capabilities: Capability[]): Described {
  const { id, connection = '', tags = [], keywords = [], readOnly, description } = tool;
  const name = connection ? id.slice(connection.length + 1) : id;
  const { method = '', path = '' } = (tool.graphql ? undefined : tool.operation) ?? {};
  // A path that ends in a value names one thing, and any other a collection or an action.
  const isOne = /\}(?:\.\w+)?$/.test(path);
  const lists = readOnly && (path ? !isOne : /list|search/i.test(name));
  const verb = readOnly ? 'get' : method === 'POST' && isOne ? 'update' : METHOD_WORDS[method];
  const jobs = capabilities.map((each) => partsOf(each.description).summary);
  return {
    tool,
    id,
    connection,
    action: readOnly ? 'read' : actionOfTool(name, verb),
    lists,
    depth: path ? path.split('/').length : 3,
    deprecated: /^deprecated/i.test(description),
    texts: bounded({
      name,
      connection,
      ...partsOf(description),
      features: [
        verb,
        lists ? 'list' : '',
        path.replace(/\{[^{}]*\}/g, ' '),
        ...tags,
        tool.title,
        ...jobs,
      ].join(' '),
      arguments: argumentWordsOf(tool.inputSchema).join(' '),
      keywords: [...keywords, ...capabilities.flatMap((each) => [each.name, ...each.keywords])].join(' '),
    }),
  };
}

/** Its action is told from its own words, since those of a hidden tool must not count. */
export function describedCapability(capability: Capability): Described {
  const { name, description, keywords } = capability;
  return {
    capability,
    id: name,
    connection: '',
    action: actionOfClauses([description, name].map(wordsOf)),
    lists: false,
    depth: 1,
    deprecated: false,
    texts: bounded({ name, ...partsOf(description), keywords: keywords.join(' ') }),
  };
}

/** The first sentence, and the rest, without markup or addresses. */
export function partsOf(description: string): { summary: string; detail: string } {
  const text = description
    .slice(0, TEXT_LENGTH_MAX)
    .replace(/<\/?[a-z][^<>]*>|\]\([^()\s]*\)|https?:\/\/\S+/g, ' ')
    .trim();
  const end = /(?<!^Deprecated\.)(?<=[.!?])\s|\n[^\S\n]*\n|$/.exec(text)?.index ?? 0;
  const cut = Math.min(end, SUMMARY_LENGTH_MAX);
  return { summary: text.slice(0, cut), detail: text.slice(cut) };
}

function bounded(texts: Record<string, string>): Described['texts'] {
  return Object.fromEntries(
    Object.entries(texts).map(([field, text]) => [field, text.slice(0, TEXT_LENGTH_MAX)]),
  );
}

/** Names and choices. It looks inside the groups of a request, and inside a lone wrapper such as `body.data`. */
function argumentWordsOf(root: JsonSchema): string[] {
  const wordsIn = (schema: unknown, depth: number): string[] => {
    const members = [...outlineOf(schema, root).properties].slice(0, ARGUMENTS_MAX);
    return members.flatMap(([name, member]) => {
      if (depth === 0 && GROUPS.has(name)) return wordsIn(member, 1);
      const choices =
        isJsonObject(member) && Array.isArray(member.enum) ? member.enum.slice(0, CHOICES_MAX) : [];
      const inner = depth === 1 && members.length === 1 ? wordsIn(member, 2) : [];
      return [name, ...choices.filter((choice) => typeof choice === 'string'), ...inner];
    });
  };
  return wordsIn(root, 0);
}
