import type { ComponentProps } from 'react';
import type { ConnectionView, TriedCall } from '#libs/contracts';
import { Badge, Card, Code, Focused, labelOf, listOf, Notice, Text } from '../ui/index.js';

type Policy = NonNullable<TriedCall['inScope']>[number];
type Headline = Pick<ComponentProps<typeof Notice>, 'tone' | 'icon' | 'title'> & { why: string };

function headlineOf({ decision, policies, approvers, reason = '', limits }: TriedCall): Headline {
  const by = listOf(policies);
  const stopped = { tone: 'danger', icon: 'ban' } as const;
  if ((decision === 'allow' || decision === 'hold') && limits.some(({ neverFits }) => neverFits)) {
    const why = `Policy would ${decision} it, but it is more than a limit’s maximum by itself. No approval lifts a limit.`;
    return { ...stopped, title: 'Refused by a limit', why };
  }
  switch (decision) {
    case 'allow':
      return { tone: 'info', icon: 'check', title: 'Allowed', why: `Permitted by ${by}.` };
    case 'hold':
      return {
        tone: 'warning',
        icon: 'pause',
        title: 'Held for approval',
        why: `Held by ${by} until ${listOf(approvers)} approves.`,
      };
    case 'deny':
      return { ...stopped, title: 'Denied', why: `The agent is told: ${reason}` };
    case 'invalid':
      return { ...stopped, title: 'The arguments do not fit', why: `The agent is told: ${reason}` };
    case 'hidden':
      return { ...stopped, title: 'Hidden from this agent', why: reason };
  }
}

export function Explanation({ tried, connection }: { tried: TriedCall; connection: ConnectionView }) {
  const { decision, inScope = [], limits, dedupeBy, snapshotVersion } = tried;
  const { why, ...look } = headlineOf(tried);
  const { state } = connection.health;
  const mayRun = decision === 'allow' || decision === 'hold';
  return (
    <>
      <Focused>
        <Notice {...look} role="status">
          <p>
            <Text lines>{why}</Text>
          </p>
          {mayRun && (state === 'incomplete' || state === 'disconnected') && (
            <p>It could not be sent now, because the connection is {state}.</p>
          )}
        </Notice>
      </Focused>
      {inScope.length > 0 && (
        <Card title="Policies in scope">
          {inScope
            .toSorted((a, b) => rankOf(b, tried) - rankOf(a, tried))
            .map((policy) => (
              <Ruling key={policy.id} policy={policy} isOpen={rankOf(policy, tried) === 2} />
            ))}
        </Card>
      )}
      {limits.length > 0 && (
        <Card title="Limits that count it">
          {limits.map(({ sum, adds, max, window, per, neverFits }, at) => (
            <p key={at}>
              {sum ? <code>{sum}</code> : 'The call'} adds <strong>{adds}</strong> towards {max} each {window}
              , per {per}. {neverFits && <Badge tone="danger">Never fits</Badge>}
            </p>
          ))}
        </Card>
      )}
      <p className="soft small">
        A dry run under version {snapshotVersion}. It knows nothing of earlier calls, so a rate, a total or a
        budget may still refuse the real one.
        {dedupeBy && (
          <>
            {' '}
            Calls with the same <code>{dedupeBy}</code> count as one.
          </>
        )}
      </p>
    </>
  );
}

/** Highest for those that decided the call, lowest for those that did not match. */
function rankOf({ id, result }: Policy, { policies }: TriedCall): number {
  return policies.includes(id) || result === 'failed' ? 2 : Number(result === 'matched');
}

function Ruling({ policy, isOpen }: { policy: Policy; isOpen: boolean }) {
  const { id, effect, result, approvers, detail, reason, text } = policy;
  const tone = effect === 'permit' ? 'info' : approvers ? 'warning' : 'danger';
  return (
    <details className="fold" open={isOpen}>
      <summary>
        <Text>{id}</Text>
        <span className="soft small">{labelOf(effect)}</span>
        {result === 'matched' && <Badge tone={tone}>Matches</Badge>}
        {result === 'not_matched' && <Badge>Does not match</Badge>}
        {result === 'failed' && <Badge tone="danger">Fails, so denies</Badge>}
      </summary>
      <div className="stack tight">
        {result === 'failed' && (
          <p>
            <Text lines>{detail ?? reason ?? ''}</Text>
          </p>
        )}
        {text && <Code text={text} />}
      </div>
    </details>
  );
}
