import { basename, dirname, relative } from 'node:path';
import type { Command } from 'commander';
import type { ImportedSpec } from '#libs/openapi';
import { Failure } from '../exit.js';
import { counted, print, printJson, table } from '../output.js';

interface Options {
  json?: boolean;
  full?: boolean;
  root?: string;
  host?: string[];
}

export function register(program: Command): void {
  program
    .command('openapi-tools')
    .description('list the tools that an OpenAPI document gives, and the operations that it cannot')
    .argument('<spec>', 'a YAML or JSON file, which may be gzipped as .gz')
    .option('--json', 'print one line of JSON, with each input schema as a model is shown it')
    .option('--full', 'with --json, print long input schemas whole')
    .option('--root <dir>', "the folder that a $ref may reach into (default: the spec's own)")
    .option('--host <host...>', "other hosts that operations may be on, as in a connection's hosts")
    .action(listTools);
}

async function listTools(file: string, options: Options): Promise<void> {
  const spec = await imported(file, options);
  if (!spec) return;
  const { listedSchemaOf } = await import('#libs/openapi');
  const tools = spec.tools.map(({ name, operation: { method, path }, destructive, inputSchema }) => ({
    name,
    method,
    path,
    destructive,
    inputSchema: options.full ? inputSchema : listedSchemaOf(inputSchema),
  }));
  const skipped = spec.skipped.map(({ method, path, reason, overlay }) => ({
    method,
    path,
    reason,
    overlay,
  }));
  if (options.json) {
    printJson({ tools, skipped });
    return;
  }
  const rows = tools.map((each) => [each.name, each.method, each.path, each.destructive ? 'yes' : 'no']);
  if (tools.length > 0) print(`${table([['NAME', 'METHOD', 'PATH', 'DESTRUCTIVE'], ...rows])}\n`);
  if (skipped.length > 0) {
    const reasons = skipped.flatMap(({ method, path, reason, overlay }) => [
      [`${method} ${path}`, reason],
      ...(overlay?.split('\n') ?? []).map((line) => ['', `add to the connection: ${line}`]),
    ]);
    print(`${table([['SKIPPED', 'REASON'], ...reasons])}\n`);
  }
  print(`${counted(tools.length, 'tool')}, ${skipped.length} skipped.`);
}

/** Undefined once it has reported the document as invalid. */
async function imported(file: string, { json, root, host = [] }: Options): Promise<ImportedSpec | undefined> {
  const { confinedImporterOf, HOST_EXPECTED, originOf, readSpecFiles, sourcePathOf, withHints } =
    await import('#libs/workspace');
  const { reportInvalid } = await import('../report.js');

  const hosts = host.flatMap((each) => originOf(each) ?? []);
  if (hosts.length < host.length) throw new Failure(`--host: ${HOST_EXPECTED}.`);
  const path = sourcePathOf(root === undefined ? basename(file) : relative(root, file));
  const files = await readSpecFiles(root ?? dirname(file), path);
  const read = (each: string) => files.get(each) ?? { fault: 'there is no such file', io: true };
  const source = read(path);
  if ('fault' in source) {
    if (source.io) throw new Failure(`Cannot read ${file}: ${source.fault}.`);
    reportInvalid({ problems: [{ file, message: `cannot be read: ${source.fault}` }], warnings: [] }, json);
    return undefined;
  }
  const spec = confinedImporterOf(source.text, path, read)({ connection: { hosts } });
  if (spec.problems.length === 0) return spec;
  const problems = spec.problems.map((problem) => ({ ...problem, file }));
  reportInvalid({ problems: withHints(problems, () => source.text), warnings: [] }, json);
  return undefined;
}
