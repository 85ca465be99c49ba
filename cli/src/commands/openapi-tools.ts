import type { Command } from 'commander';
import { Failure } from '../exit.js';
import { counted, print, printJson, table } from '../output.js';

export function register(program: Command): void {
  program
    .command('openapi-tools')
    .description('list the tools that an OpenAPI document gives, and the operations that it cannot')
    .argument('<spec>', 'a YAML or JSON file, which may be gzipped as .gz')
    .option('--json', 'print one line of JSON, with each input schema')
    .action(listTools);
}

async function listTools(file: string, { json }: { json?: boolean }): Promise<void> {
  const { readSpec, withHints } = await import('#libs/workspace');
  const { importSpec } = await import('#libs/openapi');
  const { reportInvalid } = await import('../report.js');

  const source = await readSpec(file);
  if ('fault' in source) {
    if (source.io) throw new Failure(`Cannot read ${file}: ${source.fault}.`);
    reportInvalid({ problems: [{ file, message: `cannot be read: ${source.fault}` }], warnings: [] }, json);
    return;
  }
  const spec = importSpec(source.text, file);
  if (spec.problems.length > 0) {
    reportInvalid({ problems: withHints(spec.problems, () => source.text), warnings: [] }, json);
    return;
  }

  const tools = spec.tools.map(({ name, operation: { method, path }, destructive, inputSchema }) => ({
    name,
    method,
    path,
    destructive,
    inputSchema,
  }));
  const skipped = spec.skipped.map(({ method, path, reason }) => ({ method, path, reason }));
  if (json) {
    printJson({ tools, skipped });
    return;
  }
  const rows = tools.map((each) => [each.name, each.method, each.path, each.destructive ? 'yes' : 'no']);
  if (tools.length > 0) print(`${table([['NAME', 'METHOD', 'PATH', 'DESTRUCTIVE'], ...rows])}\n`);
  if (skipped.length > 0) {
    const reasons = skipped.map(({ method, path, reason }) => [`${method} ${path}`, reason]);
    print(`${table([['SKIPPED', 'REASON'], ...reasons])}\n`);
  }
  print(`${counted(tools.length, 'tool')}, ${skipped.length} skipped.`);
}
