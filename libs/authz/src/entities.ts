import type { CedarValueJson, TypeAndId } from '@cedar-policy/cedar-wasm/nodejs';
import type { Agent, CaseDefinition, Connection, Tool } from '#libs/contracts';

/** What policies are written about. */
export interface World {
  tools: Tool[];
  agents: Agent[];
  connections: Connection[];
  people?: { groups: string[] }[];
  cases?: Pick<CaseDefinition, 'scope'>[];
  /** The names by which policies know the workers of cases. */
  workers?: string[];
}

export interface Entity {
  uid: TypeAndId;
  attrs: Record<string, CedarValueJson>;
  parents: TypeAndId[];
}

export const CALL_TOOL = 'call_tool';
export const CALL_MODEL = 'call_model';

/** What CEL sees as `tool` and Cedar as `resource`, with the Cedar type of each. */
export const TOOL_ATTRIBUTES = {
  id: 'String',
  name: 'String',
  connection: 'String',
  method: 'String',
  path: 'String',
  tags: 'Set<String>',
  read_only: 'Bool',
  destructive: 'Bool',
  tier: 'String',
};

export type ToolAttributes = Record<keyof typeof TOOL_ATTRIBUTES, string | string[] | boolean>;

export function attributesOf({ connections }: World, tool: Tool): ToolAttributes {
  const connection = connections.find(({ name }) => name === tool.connection);
  if (!connection) throw new Error('a tool names a connection that its workspace lacks');
  return {
    id: tool.id,
    name: tool.id.slice(tool.connection.length + 1),
    connection: tool.connection,
    method: tool.operation?.method ?? '',
    path: tool.operation?.path ?? '',
    tags: tool.tags,
    read_only: tool.readOnly,
    destructive: tool.destructive,
    tier: connection.tier,
  };
}

export function principalOf({ name, groups, opener }: Agent): Entity {
  const parents = groups.map((id) => ({ type: 'Group', id }));
  // A service account may have its opener's name, and Cedar refuses an entity that is its own parent.
  if (opener && opener.name !== name) parents.push({ type: 'Agent', id: opener.name });
  return { uid: { type: 'Agent', id: name }, attrs: { name }, parents };
}

export function actionOf({ id }: Tool): Entity {
  return { uid: { type: 'Action', id }, attrs: {}, parents: [{ type: 'Action', id: CALL_TOOL }] };
}

export function resourceOf(world: World, tool: Tool): Entity {
  const parents = [{ type: 'Connection', id: tool.connection }];
  return { uid: { type: 'Tool', id: tool.id }, attrs: attributesOf(world, tool), parents };
}

export const MODEL_ACTION: Entity = { uid: { type: 'Action', id: CALL_MODEL }, attrs: {}, parents: [] };

export function modelOf(name: string): Entity {
  return { uid: { type: 'Model', id: name }, attrs: { name }, parents: [] };
}
