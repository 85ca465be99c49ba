import { standInOf } from '#libs/contracts';
import { leftoversOf } from './leftovers.js';

const workspace = {
  connections: [
    { auth: { secret: 'SHOP' }, webhook: { secret: 'SHOP_EVENTS' }, trustedWorker: { signingKey: 'WORKER' } },
    { auth: { secret: 'GITHUB_{agent}' } },
  ],
  providers: [{ secret: 'MODELS' }],
  notices: [{ target: 'slack', secret: 'BOT', signingSecret: 'PRESSES' }],
  agents: [{ name: 'ci-bot' }],
  agentTemplates: [{ name: 'eng', members: [] }],
};

it('keeps every secret that is named, for a listed agent or for a person’s', () => {
  const named = [
    'SHOP',
    'SHOP_EVENTS',
    'WORKER',
    'MODELS',
    'BOT',
    'PRESSES',
    'GITHUB_ci-bot',
    `GITHUB_${standInOf('eng')}`,
  ];
  const unnamed = ['OLD', 'GITHUB_gone', `GITHUB_${standInOf('gone')}`, 'shop'];
  expect(leftoversOf(workspace, { keys: [], secrets: [...named, ...unnamed] }).secrets).toEqual(unnamed);
});

it('keeps the keys of listed agents and of those made from a template', () => {
  const keys = ['ci-bot', standInOf('eng'), 'gone', standInOf('gone')].map((agent) => ({ id: agent, agent }));
  expect(leftoversOf(workspace, { keys, secrets: [] }).keys).toEqual(keys.slice(2));
});
