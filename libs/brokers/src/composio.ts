import { z } from 'zod';
import type { ComposioRef } from '#libs/contracts';
import type { Answer } from '#libs/egress';
import { isJsonObject, JsonError, type JsonObject, parseJson, stringifyJson } from '#libs/json';
import {
  answerFrom,
  bodyFrom,
  type Broker,
  type BrokerFailure,
  BrokerFault,
  isPassing,
  requestTo,
} from './broker.js';

export const TITLE = 'Composio';

const Item = z.object({
  id: z.string(),
  user_id: z.string().optional(),
  status: z.string(),
  is_disabled: z.boolean().optional(),
  toolkit: z.object({ slug: z.string() }),
  auth_config: z.object({ is_composio_managed: z.boolean() }),
  experimental: z.object({ account_type: z.string() }).nullish(),
});
const Accounts = z.object({ items: z.array(Item) });
const Deleted = z.object({ success: z.literal(true), revoke_job_id: z.string().optional() });

export function composio({ toolkit, version, account }: ComposioRef): Broker {
  return {
    title: TITLE,
    relaysHttp: false,
    ownership: 'it must be private, and its user_id',

    // Composio is taking `user_id` out of its answers, so the question has to name the owner.
    async find(ask, workspace) {
      const among = async (filter: Record<string, string>): Promise<z.infer<typeof Item> | undefined> => {
        const query = { connected_account_ids: account, account_type: 'ALL', ...filter };
        const { items } = bodyFrom(
          TITLE,
          await ask(requestTo('GET', '/connected_accounts', query)),
          Accounts,
        );
        return items.find(({ id }) => id === account);
      };
      const found = await among({ user_ids: workspace });
      if (!found) return { kind: (await among({})) ? 'foreign' : 'absent' };
      const { user_id: owner = workspace, experimental } = found;
      if (owner !== workspace || (experimental && experimental.account_type !== 'PRIVATE'))
        return { kind: 'foreign' };
      return { kind: 'own', check: () => checkAccount(found, toolkit) };
    },

    // Without the query, Composio only hides the account and keeps the vendor's secret.
    async remove(ask) {
      const path = `/connected_accounts/${encodeURIComponent(account)}`;
      const answer = answerFrom(TITLE, await ask(requestTo('DELETE', path, { revoke_on_delete: 'true' })));
      if (answer.status === 404) return { state: 'already_done', message: 'Composio has no such account' };
      const revoking = bodyFrom(TITLE, answer, Deleted).revoke_job_id
        ? 'is revoking its grant in the background'
        : 'did not say that it is revoking its grant, so check at the vendor';
      return { state: 'done', message: `Composio deleted the account, and ${revoking}` };
    },

    requestOf: ({ workspace, tool, args }) => ({
      method: 'POST',
      target: `/tools/execute/${encodeURIComponent(tool.upstreamName ?? '')}`,
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: stringifyJson({ connected_account_id: account, user_id: workspace, version, arguments: args }),
    }),

    read,
  };
}

function checkAccount(found: z.infer<typeof Item>, toolkit: string): void {
  if (found.auth_config.is_composio_managed)
    throw new BrokerFault("the account uses Composio's shared OAuth app, and must use your own");
  if (found.toolkit.slug.toLowerCase() !== toolkit)
    throw new BrokerFault(`the account is not one for ${toolkit}`);
  if (found.status !== 'ACTIVE' || found.is_disabled)
    throw new BrokerFault('the account is not active at Composio');
}

/** Composio answers 200 for a tool that failed. */
function read(answer: Answer): Answer | BrokerFailure {
  const { status, retryAfterMs } = answer;
  const failure = {
    kind: 'broker_failed',
    code: 'broker_error',
    mayHaveRun: false,
    isPassing: isPassing(status),
  } as const;
  if (status !== 200) return { ...failure, reason: `Composio answered ${status}`, retryAfterMs };
  const { successful, data = null, error } = objectIn(answer);
  if (successful === true)
    return {
      kind: 'answered',
      status,
      result: { encoding: 'json', mediaType: 'application/json', body: stringifyJson(data) },
    };
  if (successful !== false)
    return { ...failure, reason: "Composio's answer could not be read", mayHaveRun: true };
  const result = typeof error === 'string' ? ({ encoding: 'text', body: error } as const) : undefined;
  return { ...failure, code: 'vendor_error', reason: 'Composio says that the tool failed', result };
}

function objectIn({ result }: Answer): Partial<JsonObject> {
  try {
    const value = result?.encoding === 'json' ? parseJson(result.body) : null;
    return isJsonObject(value) ? value : {};
  } catch (error) {
    if (error instanceof JsonError) return {};
    throw error;
  }
}
