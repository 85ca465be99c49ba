import { execFileSync } from 'node:child_process';
import { setupsOf } from './index.js';

const KEY = 'cf_test_dummy';

it.each(['http://127.0.0.1:8080', 'http://[::1]:8080', "http://127.0.0.1/it's/$HOME/a&b;c"])(
  'hands Claude Code %s whole, through a shell',
  (url) => {
    const [tools, models] = setupsOf(url, KEY)[0].snippets;
    const script = `claude() { printf '%s\\n' "$@" $ANTHROPIC_BASE_URL $ANTHROPIC_AUTH_TOKEN; }; set -f
${tools.text}
${models.text}`;
    const printed = execFileSync('sh', ['-c', script], { env: { PATH: process.env.PATH }, encoding: 'utf8' });
    expect(printed.trim().split('\n')).toEqual([
      ...['mcp', 'add', '--transport', 'http', 'counterfoil', `${url}/mcp`],
      ...['--header', `Authorization: Bearer ${KEY}`, url, KEY],
    ]);
  },
);
