import type { z } from 'zod';
import {
  type Connection,
  oncePer,
  Refusal,
  type Snapshot,
  suggestion,
  type Tool,
  type ToolDetail,
  type ToolPage,
  type ToolView,
} from '#libs/contracts';
import { toolOf } from '#libs/route';
import { pageOf, type ToolsQuery } from './input.js';

const DESCRIPTION_LENGTH_MAX = 300;

const inOrder = oncePer(({ tools }: Snapshot) => tools.toSorted((a, b) => (a.id < b.id ? -1 : 1)));

export function connectionIn({ workspace, connections }: Snapshot, name: string): Connection {
  const found = connections.find((each) => each.name === name);
  if (found) return found;
  const hint = suggestion(
    name,
    connections.map((each) => each.name),
  );
  throw new Refusal('not_found', `Workspace ${workspace} has no such connection.${hint}`);
}

export function toolsOf(snapshot: Snapshot, query: z.infer<typeof ToolsQuery>): ToolPage {
  const { connection, access } = query;
  if (connection !== undefined) connectionIn(snapshot, connection);
  const tools = inOrder(snapshot).filter(
    (tool) =>
      tool.connection === (connection ?? tool.connection) && accessOf(tool) === (access ?? accessOf(tool)),
  );
  const { page, ...paged } = pageOf(tools, query, ({ id, listedName, description, operation, tags }) =>
    [id, listedName, description, operation?.method, operation?.path, ...tags].join(' '),
  );
  return {
    tools: page.map((tool) => ({ ...viewOf(tool), description: shortened(tool.description) })),
    ...paged,
  };
}

export function toolNamed(snapshot: Snapshot, name: string): ToolDetail {
  const tool = toolOf(snapshot, name);
  if (!tool) throw new Refusal('not_found', `Workspace ${snapshot.workspace} has no such tool.`);
  return { ...viewOf(tool), inputSchema: tool.inputSchema };
}

function accessOf({ readOnly, destructive }: Tool): string {
  return destructive ? 'destructive' : readOnly ? 'read' : 'write';
}

function viewOf(tool: Tool): ToolView {
  const { id, listedName, connection, description, operation, readOnly, destructive, priceMicroUsd } = tool;
  return {
    id,
    listedName,
    connection,
    description,
    method: operation?.method,
    path: operation?.path,
    readOnly,
    destructive,
    hasEffect: tool.effect !== undefined,
    priceMicroUsd,
  };
}

function shortened(text: string): string {
  return text.length > DESCRIPTION_LENGTH_MAX
    ? `${text.slice(0, DESCRIPTION_LENGTH_MAX).toWellFormed()}…`
    : text;
}
