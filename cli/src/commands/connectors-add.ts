import { type Command, InvalidArgumentError } from 'commander';
import type { AddOptions } from '../connectors-add.js';

export function register(connectors: Command): void {
  connectors
    .command('add')
    .description('write a connection and a starter policy into a workspace folder; no file is overwritten')
    .argument('<name>', 'a pack (github, stripe or twilio), or any name with --spec or --pack')
    .option('--dir <dir>', 'the workspace folder', '.')
    .option('--spec <file>', "an OpenAPI document; with a pack, the vendor's full one")
    .option('--pack <pack>', 'the pack, for a connection of another name')
    .option('--no-pack', 'take only --spec, though a pack has this name')
    .option('--base-url <url>', 'in place of the address in the pack or document')
    .option('--allow-private', 'allow loopback and private addresses')
    .option('--set <name=value>', 'a setting of the pack; may be repeated', addSetting)
    .option('--json', 'print one line of JSON')
    .action(async (name: string, options: AddOptions) => {
      await (await import('../connectors-add.js')).add(name, options);
    });
}

function addSetting(text: string, settings: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as name=value.');
  return { ...settings, [name]: value };
}
