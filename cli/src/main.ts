import './engine-flags.js';
import { createRequire } from 'node:module';
import { inspect } from 'node:util';
import { Command, CommanderError } from 'commander';
import * as apply from './commands/apply.js';
import * as approvals from './commands/approvals.js';
import * as bridge from './commands/bridge.js';
import * as cases from './commands/cases.js';
import * as connectors from './commands/connectors.js';
import * as webConsole from './commands/console.js';
import * as deadLetters from './commands/dead-letters.js';
import * as demo from './commands/demo.js';
import * as demoVendor from './commands/demo-vendor.js';
import * as doctor from './commands/doctor.js';
import * as init from './commands/init.js';
import * as keys from './commands/keys.js';
import * as login from './commands/login.js';
import * as openapiTools from './commands/openapi-tools.js';
import * as people from './commands/people.js';
import * as policy from './commands/policy.js';
import * as receipts from './commands/receipts.js';
import * as search from './commands/search.js';
import * as secrets from './commands/secrets.js';
import * as serve from './commands/serve.js';
import * as up from './commands/up.js';
import * as usage from './commands/usage.js';
import { codeOf, EXIT, Failure } from './exit.js';
import { harmlessLines, note } from './output.js';

/** In the order of `--help`. Each loads its heavy code only when it runs. */
const COMMANDS = [
  demo,
  init,
  up,
  serve,
  apply,
  policy,
  openapiTools,
  search,
  connectors,
  bridge,
  login,
  webConsole,
  keys,
  secrets,
  people,
  approvals,
  cases,
  receipts,
  usage,
  doctor,
  deadLetters,
  demoVendor,
];

function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('#package') as {
    version: string;
    description: string;
  };
  const program = new Command('counterfoil')
    .description(description)
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help to see how the command is used.')
    .configureOutput({ outputError: (text, write) => write(harmlessLines(text)) });
  for (const { register } of COMMANDS) register(program);
  return program;
}

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.trouble;
  const expected = error instanceof Failure || (error instanceof Error && 'syscall' in error);
  note(`counterfoil: ${expected ? error.message : inspect(error)}`);
  return error instanceof Failure ? error.exitCode : EXIT.trouble;
}

// A reader may leave early, as `head` does. Any other loss of output is a failure.
process.stdout.on('error', (error: Error) => {
  if (codeOf(error) !== 'EPIPE') process.exitCode = explain(error);
});
process.stderr.on('error', () => undefined);

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = explain(error);
}
// Exiting would cut what a pipe has not yet taken.
for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write('', done));
process.exit();
