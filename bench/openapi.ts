// npm run bench:openapi -- [FOLDER]. Imports and applies the Stripe and GitHub documents of FOLDER/openapi.
import assert from 'node:assert/strict';
import { join, resolve } from 'node:path';
import { Gateway, writeFiles } from '#libs/testkit';
import { type Cost, measured, peakMbOf } from './cost.js';

const RUNS = 3;
const corpus = resolve(process.env.INIT_CWD ?? '.', process.argv[2] ?? '../shared/corpus', 'openapi');
const SPECS = { stripe: join(corpus, 'stripe.yaml.gz'), github: join(corpus, 'github.json.gz') };
const HEAD = 'version: 1\nworkspace: acme\nagents:\n  all: { tools: ["*"] }\n';

function report(what: string, costs: Cost[]): void {
  const seconds = costs.map((cost) => cost.seconds.toFixed(1)).join(', ');
  console.log(
    `${what}: ${seconds} s, at most ${Math.max(...costs.map(({ peakMb }) => peakMb)).toFixed(0)} MB`,
  );
}

for (const [name, spec] of Object.entries(SPECS)) {
  const costs: Cost[] = [];
  for (let run = 0; run < RUNS; run++) {
    const { stdout, ...cost } = await measured(['openapi-tools', spec, '--json']);
    assert((JSON.parse(stdout) as { tools: unknown[] }).tools.length > 400);
    costs.push(cost);
  }
  report(`openapi-tools ${name}`, costs);
}

const gateway = await Gateway.start({
  files: { 'workspace.yaml': HEAD },
  env: { REDIS_URL: undefined },
  split: true,
});
try {
  const costs: Cost[] = [];
  const env = { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: gateway.adminToken };
  for (let run = 0; run < RUNS; run++) {
    // No call is made, so no vendor listens. The port makes each run a new version.
    const connections = Object.entries(SPECS).map(
      ([name, spec]) =>
        `  ${name}: { target: open_api, base_url: "http://127.0.0.1:${9000 + run}", allow_private: true, spec: ${JSON.stringify(spec)} }\n`,
    );
    await writeFiles(join(gateway.folder, 'next'), {
      'workspace.yaml': `${HEAD}connections:\n${connections.join('')}`,
      'policies/all.cedar': 'permit (principal, action, resource);\n',
    });
    const { stdout, ...cost } = await measured(['apply', join(gateway.folder, 'next'), '--json'], env);
    const { tools, changed } = JSON.parse(stdout) as { tools: number; changed: boolean };
    assert(changed && tools > 1300, stdout);
    costs.push({ seconds: cost.seconds, peakMb: await peakMbOf(gateway.pids.control) });
  }
  report('apply with both, and the memory of control', costs);
} finally {
  await gateway.stop();
}
