import { stringify } from 'yaml';

const object = (properties, required = undefined) => ({ type: 'object', properties, required });

/** A workspace with a definition for each thing that a binding can be. */
export function caseFiles(workerUrl: string, issuerUrl: string) {
  const worker = { url: workerUrl, allow_private: true };
  const binding = (name, more = {}) => ({ name, capability: name, worker, ...more });
  const authorization = { admin: ['underwriting'], write: ['intake'], read: ['audit'], claim: ['signers'] };
  const definition = (name, ...bindings) => [
    `cases/${name}.yaml`,
    stringify({ name, authorization, bindings }),
  ];
  const module = (name, more = {}) => binding(name, { worker: { module: name }, start: 'request', ...more });
  const account = { ...worker, serviceAccount: 'bot' };
  return {
    'workspace.yaml': stringify({
      version: 1,
      workspace: 'acme',
      env: 'test',
      agents: {
        underwriter: { groups: ['underwriting'] },
        clerk: { groups: ['intake'] },
        auditor: { groups: ['audit'] },
        signer: { groups: ['signers'] },
        stranger: {},
      },
      sign_in: { issuer: issuerUrl, audience: ['https://gateway.example'], allow_private: true },
      agent_templates: { staff: { members: ['Staff'], groups: ['audit'] } },
      people: { ada: { subject: 'ada', groups: ['underwriting'] } },
    }),
    'cases/loan.yaml': `name: loan
authorization: { admin: [underwriting] }      # grant: groups of agents or people
bindings:
  - name: assess
    capability: risk-assessment
    worker: { url: "${workerUrl}", allow_private: true }   # or adds serviceAccount; or module
    permissionIntent: [read-context, signal-case]
    tools: ["bureau.getReport"]               # starts with the case unless it says otherwise
`,
    ...Object.fromEntries([
      definition('empty'),
      definition('brief', binding('hurry', { deadline: '1s' })),
      definition('guarded', binding('reach', { worker: { url: workerUrl } })),
      definition('nested', binding('spawner', { permissionIntent: ['spawn-sub-case'] })),
      definition(
        'levels',
        binding('reader'),
        binding('writer', { permissionIntent: ['write-context'] }),
        binding('claimer', { permissionIntent: ['claim-work-item'] }),
        binding('boss', { permissionIntent: ['admin'] }),
        binding('later', { start: { signal: 'scored' } }),
      ),
      definition(
        'shared',
        binding('writer', { worker: account, permissionIntent: ['read-context', 'write-context'] }),
        binding('reader', { worker: account }),
      ),
      definition(
        'typed',
        binding('score', {
          inputSchema: object({ amount: { type: 'integer' } }, ['amount']),
          outputSchema: object({ score: { type: 'integer' } }, ['score']),
        }),
      ),
      definition(
        'internal',
        module('precheck', {
          start: 'case',
          inputSchema: object({ applicant: object({ income: { type: 'number' } }) }),
          outputSchema: object({ sawInput: {}, sawSettings: {} }),
        }),
        module('throws'),
        module('spins', { deadline: '2s' }),
        module('misfit', { outputSchema: object({ score: { type: 'integer' } }) }),
        module('absent'),
      ),
    ]),
    'modules/precheck.mjs': `export default (input) => {
      console.log('for nobody');
      return { sawInput: input, sawSettings: Object.keys(process.env), approved: true };
    };`,
    'modules/throws.mjs': 'export default async () => { throw new Error("no luck"); };',
    'modules/spins.mjs': 'export default () => { for (;;); };',
    'modules/misfit.mjs': 'export default () => ({ score: "high" });',
  };
}
