import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { parse, stringify } from 'yaml';
import { BIN, cleanEnvironment, eventually, Issuer } from '#libs/testkit';
import { FINANCE_RULE } from './approvals.js';
import { shopFiles } from './shop.js';

export const accounts = () => ({
  ada: { email: 'ada@example.com', groups: ['Engineering', 'Finance Team'] },
  ben: { email: 'ben@example.com', groups: ['Engineering'] },
  cy: { email: 'cy@example.com', groups: ['Finance Team'] },
  dee: { groups: ['Finance Team'] },
  root: { email: 'root@example.com', groups: ['Platform'] },
  audit: { groups: ['Audit'] },
  guest: { email: 'guest@example.com', groups: ['Visitors'] },
});

/** As docs/sign-in.md gives it. */
export function agentNameOf(issuer: Issuer, subject: string, template = 'eng') {
  return `${template}-${createHash('sha256').update(`${issuer.url}\n${subject}`).digest('hex').slice(0, 20)}`;
}

export const adminResourceOf = (gateway, workspace = 'acme') =>
  `${gateway.adminUrl}/admin/v1/workspaces/${workspace}`;

/** The shop behind an issuer, for a gateway that is running. `edit` changes the parsed workspace.yaml. */
export function signInFiles({ gateway, issuer, vendor, workspace = 'acme', policy = '' }, edit = undefined) {
  const files = shopFiles(vendor.url, { workspace });
  const file = {
    ...parse(files['workspace.yaml']),
    sign_in: {
      issuer: issuer.url,
      audience: [gateway.url, `${gateway.url}/workspaces/${workspace}`],
      allow_private: true,
      scopes: ['read'],
      client_id: Issuer.PUBLIC_CLIENT_ID,
      admin: {
        audience: adminResourceOf(gateway, workspace),
        scopes: ['admin'],
        admins: ['Platform'],
        auditors: ['Audit'],
        approvers: { finance: ['Finance Team'] },
      },
    },
    agent_templates: { eng: { members: ['Engineering'], groups: ['support'], tools: ['shop.*'] } },
  };
  file.agents.support.subjects = [Issuer.CLIENT.id];
  edit?.(file);
  return {
    ...files,
    'workspace.yaml': stringify(file),
    'policies/shop.cedar': `permit (principal in Group::"support", action, resource);\n${FINANCE_RULE}\n${policy}`,
  };
}

export async function applyTo(gateway, files, workspace = 'acme') {
  const response = await fetch(adminResourceOf(gateway, workspace), {
    method: 'PUT',
    headers: { authorization: `Bearer ${gateway.adminToken}`, 'content-type': 'application/json' },
    body: JSON.stringify({ files }),
  });
  expect([response.status, await response.json()]).toMatchObject([200, {}]);
}

/** Runs `counterfoil login`, and opens the address that it prints as `account` would. */
export async function loginAs(issuer: Issuer, account: string, args: string[], env = {}) {
  const child = spawn(process.execPath, [BIN, 'login', ...args, '--no-browser'], {
    env: { ...cleanEnvironment(), ...env },
  });
  const ran = { code: undefined, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (ran[name] += chunk));
  const closed = once(child, 'close').then(([code]) => (ran.code = code));
  try {
    const page = () => new RegExp(`${issuer.url}/\\S+(?=\\n)`).exec(ran.stderr)?.[0];
    await eventually(() => expect(page() ?? ran.code).toBeDefined());
    if (page()) await issuer.browse(page(), account);
    await closed;
    return ran;
  } finally {
    child.kill();
  }
}
