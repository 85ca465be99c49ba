import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parse } from 'yaml';
import { suggestion } from '#libs/contracts';
import { addressLinesOf, type Connector, ConnectorFault, secretPrefixOf, type Wish } from './connector.js';
import { fill, type Values } from './template.js';

const PACKS = join(createRequire(import.meta.url).resolve('#package'), '../connectors');

interface Setting {
  description: string;
  pattern: string;
  default?: string;
  optional?: boolean;
}

export async function packNames(): Promise<string[]> {
  return (await readdir(PACKS)).sort();
}

/** With `wish.spec`, the pack's overlay goes on that document in place of the pack's own. */
export async function connectorFromPack(pack: string, wish: Wish): Promise<Connector> {
  const { name, workspace } = wish;
  const known = await packNames();
  if (!known.includes(pack)) {
    throw new ConnectorFault(
      `There is no pack "${pack}", only ${known.join(', ')}.${suggestion(pack, known)} For another API, give --spec FILE.`,
    );
  }
  const read = (file: string): Promise<string> => readFile(join(PACKS, pack, file), 'utf8');
  const hasSettings = (await readdir(join(PACKS, pack))).includes('settings.yaml');
  const settings = hasSettings ? (parse(await read('settings.yaml')) as Record<string, Setting>) : {};
  const ownSpec = `connectors/${name}/openapi.yaml`;
  const values = {
    ...valuesOf(settings, wish.settings),
    name,
    NAME: secretPrefixOf(name),
    workspace,
    spec: wish.spec ?? ownSpec,
  };
  return {
    connection: fill(await read('connection.yaml'), values).replace(/^base_url: (.*)$/m, (_, usual: string) =>
      addressLinesOf(wish.baseUrl ?? usual, wish.allowPrivate),
    ),
    files: {
      ...(wish.spec === undefined && { [ownSpec]: await read('openapi.yaml') }),
      [`connectors/${name}/CONNECTOR.md`]: fill(await read('CONNECTOR.md'), values),
      [`policies/${name}.cedar`]: fill(await read('policy.cedar'), values),
    },
    notes: [`Read connectors/${name}/CONNECTOR.md for the webhook, the approvers and a limit.`],
  };
}

function valuesOf(settings: Record<string, Setting>, given: Record<string, string>): Values {
  const names = Object.keys(settings);
  const stray = Object.keys(given).find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new ConnectorFault(`This pack has no setting "${stray}". It takes ${names.join(', ') || 'none'}.`);
  const values: Values = {};
  for (const [name, { description, pattern, default: usual, optional }] of Object.entries(settings)) {
    const value = (values[name] = given[name] ?? usual);
    // The value is not repeated: it may be a secret, given by mistake.
    if (value === undefined ? !optional : !new RegExp(pattern).test(value))
      throw new ConnectorFault(`Give --set ${name}=VALUE: ${description}.`);
  }
  return values;
}
