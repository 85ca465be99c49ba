import { lstatSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import {
  type Connector,
  ConnectorFault,
  connectorFromPack,
  connectorFromSpec,
  groupOf,
  packNames,
  withConnection,
} from '#libs/connectors';
import { Name } from '#libs/contracts';
import { accessOf } from '#libs/openapi';
import { secretNamesOf } from '#libs/route';
import {
  type Compilation,
  compileWorkspace,
  readText,
  SPEC_BYTES_MAX,
  workspaceNameOf,
} from '#libs/workspace';
import { Failure } from './exit.js';
import { readFolder } from './folder.js';
import { counted, note, print, printJson } from './output.js';
import { reportInvalid, warningLines } from './report.js';

// Room for "-users" in a group's name.
const NAME_LENGTH_MAX = 58;

export interface AddOptions {
  dir: string;
  spec?: string;
  pack?: string | false;
  baseUrl?: string;
  allowPrivate?: boolean;
  set?: Record<string, string>;
  json?: boolean;
}

export async function add(name: string, options: AddOptions): Promise<void> {
  const { workspace, problems, warnings, files, notes } = await addConnector(name, options);
  if (!workspace) {
    reportInvalid({ problems, warnings }, options.json);
    note('Nothing was changed. Lines are counted as they would be with the new connection.');
    return;
  }
  const tools = workspace.tools.filter(({ connection }) => connection === name).map(({ id }) => id);
  const connections = workspace.connections.filter((connection) => connection.name === name);
  const secrets = secretNamesOf({ ...workspace, connections, providers: [], notices: [] });
  if (options.json) {
    printJson({ ok: true, connection: name, files, tools, secrets, warnings });
    return;
  }
  const steps = [
    ...(secrets.length > 0
      ? [`Set ${secrets.join(' and ')} for "up", or with "counterfoil secrets set".`]
      : []),
    `Give an agent the group ${groupOf(name)} and the tools "${name}.*".`,
    ...notes,
  ];
  const lines = [
    ...files.map((path) => `Wrote ${join(options.dir, path)}`),
    ...warningLines(warnings),
    `${name} has ${counted(tools.length, 'tool')}.\n\nNext:`,
    ...steps.map((step) => `  ${step}`),
  ];
  print(lines.join('\n'));
}

/** Leaves the folder as it was unless it is valid with the new connection. */
export async function addConnector(
  name: string,
  options: AddOptions,
): Promise<Compilation & { files: string[]; notes: string[] }> {
  const { dir } = options;
  if (!Name.safeParse(name).success || name.length > NAME_LENGTH_MAX)
    throw new Failure(
      `A connection's name has 1 to ${NAME_LENGTH_MAX} lower-case letters, digits, "_" or "-".`,
    );
  const sources = await readFolder(dir);
  const workspace = workspaceNameOf(sources);
  if (workspace === undefined) return { ...compileWorkspace(sources), files: [], notes: [] };
  try {
    const connector = await connectorOf(name, workspace, options);
    const compilation = await tryOut(dir, name, connector);
    return {
      ...compilation,
      files: [...Object.keys(connector.files), 'workspace.yaml'],
      notes: connector.notes,
    };
  } catch (error) {
    throw error instanceof ConnectorFault ? new Failure(`${error.message} Nothing was written.`) : error;
  }
}

async function connectorOf(name: string, workspace: string, options: AddOptions): Promise<Connector> {
  const { dir, spec, baseUrl, allowPrivate, set: settings = {} } = options;
  const wish = { name, workspace, spec: spec && relative(dir, spec), baseUrl, allowPrivate, settings };
  if (spec === undefined) {
    if (options.pack === false) throw new ConnectorFault('--no-pack needs --spec FILE.');
    return connectorFromPack(options.pack ?? name, wish);
  }
  const source = await readText(spec, SPEC_BYTES_MAX);
  if ('fault' in source) throw new ConnectorFault(`Cannot read ${spec}: ${source.fault}.`);
  const pack = options.pack ?? (await packNames()).find((each) => each === name);
  return pack ? connectorFromPack(pack, wish) : connectorFromSpec(accessOf(source.text, spec), wish);
}

async function tryOut(dir: string, name: string, { connection, files }: Connector): Promise<Compilation> {
  const main = join(dir, 'workspace.yaml');
  const before = await readFile(main, 'utf8');
  const after = withConnection(before, name, connection);
  const taken = Object.keys(files).filter((path) => lstatSync(join(dir, path), { throwIfNoEntry: false }));
  if (taken.length > 0) throw new ConnectorFault(`${dir} already has ${taken.join(', ')}.`);

  const made: string[] = [];
  let compilation: Compilation | undefined;
  try {
    for (const [path, text] of Object.entries(files)) {
      const folder = await mkdir(dirname(join(dir, path)), { recursive: true });
      if (folder) made.push(folder);
      await writeFile(join(dir, path), text, { flag: 'wx' });
      made.push(join(dir, path));
    }
    compilation = compileWorkspace(await readFolder(dir, after));
    if (compilation.workspace) await writeFile(main, after);
    return compilation;
  } finally {
    if (!compilation?.workspace) for (const path of made) await rm(path, { recursive: true, force: true });
  }
}
