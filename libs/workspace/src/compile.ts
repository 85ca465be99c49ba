import { parse, parseDocument } from 'yaml';
import { type CompiledWorkspace, type ConnectionAuth, type Env, Name, type Problem } from '#libs/contracts';
import { importTools } from '#libs/openapi';
import { listedNameOf } from '#libs/route';
import type { Sources } from './sources.js';

/** `workspace` is there exactly when `problems` is empty. */
export interface Compilation {
  workspace?: CompiledWorkspace;
  problems: Problem[];
  warnings: Problem[];
}

interface WorkspaceFile {
  workspace: string;
  env: Env;
  connections: Record<
    string,
    { base_url: string; spec: string; auth?: ConnectionAuth; allow_private?: boolean }
  >;
  agents: Record<string, { groups?: string[]; tools: string[]; requests_per_minute?: number }>;
}

export function compileWorkspace(sources: Sources): Compilation {
  const file = parse(sources['workspace.yaml'] ?? '') as WorkspaceFile;
  const connections = Object.entries(file.connections);
  const workspace: CompiledWorkspace = {
    format: 1,
    workspace: file.workspace,
    env: file.env,
    connections: connections.map(([name, each]) => ({
      name,
      target: 'open_api',
      tier: 'native',
      baseUrl: each.base_url,
      auth: each.auth,
      allowPrivate: each.allow_private ?? false,
      timeoutMs: 30_000,
      headers: {},
    })),
    tools: connections.flatMap(([connection, { spec }]) =>
      importTools(parse(sources[spec] ?? '')).tools.map(({ name, ...tool }) => ({
        ...tool,
        id: `${connection}.${name}`,
        listedName: listedNameOf(connection, name),
        connection,
      })),
    ),
    agents: Object.entries(file.agents).map(([name, each]) => ({
      name,
      groups: each.groups ?? [],
      tools: each.tools,
      requestsPerMinute: each.requests_per_minute,
    })),
    policies: Object.entries(sources)
      .filter(([path]) => path.endsWith('.cedar'))
      .map(([id, text]) => ({ id, text })),
  };
  return { workspace, problems: [], warnings: [] };
}

export function secretNamesOf({ connections }: CompiledWorkspace): string[] {
  return [...new Set(connections.flatMap(({ auth }) => auth?.secret ?? []))];
}

/** The name that `workspace.yaml` gives, even when the rest of the folder is invalid. */
export function workspaceNameOf(sources: Sources): string | undefined {
  return Name.safeParse(parseDocument(sources['workspace.yaml'] ?? '').get('workspace')).data;
}
