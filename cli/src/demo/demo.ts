import { join } from 'node:path';
import { consoleLinkTo } from '../console-link.js';
import { dataFolderOf } from '../data-folder.js';
import { DEFAULT_PORTS } from '../options.js';
import { note, print, shellWord } from '../output.js';
import { aborted } from '../signals.js';
import { clientLines } from '../up/client-lines.js';
import { type LocalGateway, startGateway } from '../up/gateway.js';
import { portFault } from '../up/preflight.js';
import { type Undo, withUndo } from '../up/undo.js';
import { Agent } from './agent.js';
import { Provider } from './provider.js';
import { SCENES } from './scenes/index.js';
import { Shop } from './shop.js';
import { Stage } from './stage.js';
import { Stripe } from './stripe.js';
import { copyWorkspace } from './workspace.js';

const AGENT = 'support';
const APPROVER = 'finance-lead';

export interface DemoOptions {
  exit?: boolean;
  port?: number;
  adminPort?: number;
}

export function demo(options: DemoOptions, stopping: AbortSignal): Promise<void> {
  return withUndo(stopping, async (undo) => {
    print(
      'Starting a shop API, stand-ins for Stripe and a model provider, and Counterfoil in front of them.',
    );
    const shop = new Shop();
    undo.add(() => shop.stop());
    const provider = new Provider();
    undo.add(() => provider.stop());
    const stripe = new Stripe();
    undo.add(() => stripe.stop());
    const urls = { shop: await shop.start(), provider: await provider.start(), stripe: await stripe.start() };
    const folder = await copyWorkspace(urls, undo);
    const gateway = await startDemoGateway(
      folder,
      {
        SHOP_TOKEN: shop.token,
        PROVIDER_KEY: provider.key,
        STRIPE_API_KEY: stripe.key,
        STRIPE_WEBHOOK_SECRET: stripe.webhookSecret,
      },
      options,
      undo,
      stopping,
    );
    const admin = gateway.admin.within(gateway.applied.workspace);
    const { key } = await admin.send<{ key: string }>('POST', ['keys'], { agent: AGENT });
    print(`Agent ${AGENT} calls ${gateway.url}/mcp with a virtual key. The shop's token is in the vault.`);

    const stage = new Stage(new Agent(gateway.url, key), admin, shop, provider, stripe);
    for (const [index, { title, play }] of SCENES.entries()) {
      stopping.throwIfAborted();
      print(`\n${index + 1}. ${title}`);
      await play(stage);
    }
    print('\nEvery check passed.');
    if (options.exit) return;
    const link = await consoleLinkTo(admin, { person: APPROVER, role: 'admin' });
    print(`\n${clientLines(gateway.url, { agent: AGENT, key })}\n\n${nextSteps(folder, link.url)}`);
    await aborted(stopping);
    note('Stopping. Calls in flight finish first.');
  });
}

async function startDemoGateway(
  folder: string,
  secrets: Record<string, string>,
  options: DemoOptions,
  undo: Undo,
  stopping: AbortSignal,
): Promise<LocalGateway> {
  const portFor = async (name: keyof typeof DEFAULT_PORTS): Promise<number> =>
    options[name] ?? (options.exit || (await portFault(DEFAULT_PORTS[name])) ? 0 : DEFAULT_PORTS[name]);
  // Little else is passed on: a DATABASE_URL or a key prefix would lead into a real installation.
  const { REDIS_URL, COUNTERFOIL_LOG_LEVEL = 'warn' } = process.env;
  const plan = {
    folder,
    data: dataFolderOf(folder),
    port: await portFor('port'),
    adminPort: await portFor('adminPort'),
    split: false,
    env: { REDIS_URL, COUNTERFOIL_LOG_LEVEL, ...secrets },
  };
  return startGateway(plan, undo, stopping);
}

function nextSteps(folder: string, consoleLink: string): string {
  // Under npm, the program is not on the user's own PATH.
  const program = process.env.npm_command ? 'npx counterfoil' : 'counterfoil';
  return [
    `Ask it to list the orders and refund one. This link opens the console as ${APPROVER}, once:`,
    '',
    `  ${consoleLink}`,
    '',
    'Or, in another terminal:',
    '',
    `  ${program} receipts list --dir ${shellWord(folder)}`,
    '',
    `Changes to ${join(folder, 'policies/shop.cedar')} are applied as you save them.`,
    'Ctrl-C stops the demo and deletes that folder.',
  ].join('\n');
}
