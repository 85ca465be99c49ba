import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ConnectionHealth, ConnectionView } from '#libs/contracts';
import { usePageLink } from '../api/index.js';
import { Badge, countOf, type IconName, labelOf, listOf, Notice, type Tone } from '../ui/index.js';

/** Green is for a verified effect, so not even `healthy` has it. */
export const HEALTH: Record<ConnectionHealth['state'], { tone: Tone; icon: IconName }> = {
  healthy: { tone: 'info', icon: 'check' },
  idle: { tone: 'neutral', icon: 'dot' },
  degraded: { tone: 'warning', icon: 'alert' },
  failing: { tone: 'danger', icon: 'alert' },
  incomplete: { tone: 'warning', icon: 'key' },
  disconnected: { tone: 'neutral', icon: 'ban' },
};

export function HealthBadge({ health: { state } }: { health: ConnectionHealth }) {
  return <Badge {...HEALTH[state]}>{labelOf(state)}</Badge>;
}

/** Why a connection is not well, each cause with its cure. */
export function Troubles({ connection: { name, health } }: { connection: ConnectionView }) {
  const link = usePageLink();
  const { state, recent, breakerOpen, missingSecrets, missingLogins, drift } = health;
  if (state === 'healthy' || state === 'idle') return null;
  const faults = recent.filter(({ fault }) => fault).length;
  const lacking = missingLogins.flatMap(({ agent }) => agent ?? []);
  const toDrift = (words: string) => <Link to={link(['connections', name, 'drift'])}>{words}</Link>;
  const causes: ReactNode[] = [
    state === 'disconnected' && (
      <>
        An admin has disconnected it. To undo that, run <code>counterfoil connectors reconnect {name}</code>.
      </>
    ),
    missingSecrets.length > 0 && (
      <>
        It lacks {listOf(missingSecrets)}. Run <code>counterfoil secrets set {missingSecrets[0]}</code>.
      </>
    ),
    missingLogins.length > 0 && (
      <>
        It has no working login{lacking.length > 0 && ` for ${listOf(lacking)}`}. Run{' '}
        <code>
          counterfoil connectors login {name}
          {lacking[0] && ` --agent ${lacking[0]}`}
        </code>
        .
      </>
    ),
    breakerOpen && 'Its breaker is open, so calls are turned back until the vendor answers again.',
    faults > 0 && `${faults} of its last ${countOf(recent.length, 'call')} went wrong.`,
    drift?.state === 'unlocked' && (
      <>It has no lock file, and so no tools. {toDrift('See how to make one')}.</>
    ),
    drift?.state === 'drifted' && (
      <>Its tools differ from the lock file. {toDrift(`See ${countOf(drift.changes, 'change')}`)}.</>
    ),
    drift?.state === 'failed' && <>The last check of its tools failed. {toDrift('See why')}.</>,
  ];
  const isStopped = state === 'incomplete' || state === 'disconnected';
  return (
    <Notice
      tone={HEALTH[state].tone}
      title={isStopped ? 'No call can be sent' : 'This connection needs a look'}
    >
      {causes.map((cause, at) => cause && <p key={at}>{cause}</p>)}
    </Notice>
  );
}
