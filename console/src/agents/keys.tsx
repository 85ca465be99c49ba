import { useState } from 'react';
import type { KeyPage, KeyView } from '#libs/contracts';
import { useRead, useRole, useSend } from '../api/index.js';
import {
  Badge,
  Button,
  Card,
  type Column,
  Dialog,
  Empty,
  Focused,
  labelOf,
  Loaded,
  Notice,
  OffsetPager,
  PAGE_SIZE,
  Refused,
  SearchBar,
  Table,
  Text,
  Time,
  type Tone,
  useFilters,
} from '../ui/index.js';

const EVERY_MS = 10_000;
const TONES: Record<KeyView['state'], Tone> = {
  live: 'info',
  dormant: 'warning',
  expired: 'neutral',
  revoked: 'neutral',
};

const KEY: Column<KeyView> = {
  header: 'Key',
  cell: ({ id, agent, signedIn }) => (
    <>
      <strong>{agent}</strong>
      {signedIn && (
        <span className="soft">
          , from a login by <Text>{signedIn.name ?? signedIn.subject}</Text>
        </span>
      )}
      <code className="under">{id}</code>
    </>
  ),
};
/** What is searched for goes into the address, and so into histories and logs. */
const NOT_A_KEY = {
  pattern: '(?!.*cf_(live|test)_).*',
  title: 'Give the key’s id or its agent, and never the key itself.',
};
const LIFE: Column<KeyView>[] = [
  { header: 'Created', cell: ({ createdAt }) => <Time at={createdAt} /> },
  {
    header: 'Ends',
    cell({ revokedAt, expiresAt }) {
      const at = revokedAt ?? expiresAt;
      return at ? <Time at={at} /> : <span className="soft">Never</span>;
    },
  },
  {
    header: 'State',
    cell: ({ state }) => <Badge tone={TONES[state]}>{labelOf(state)}</Badge>,
    narrow: 'meta',
  },
];

/** Those of one agent, or of all. Newest first. */
export function Keys({ agent }: { agent?: string }) {
  const isAdmin = useRole('admin');
  const { filters, setFilters } = useFilters('q', 'state', 'offset');
  const query = { ...filters, agent, order: 'newest', limit: PAGE_SIZE };
  const listed = useRead<KeyPage>(['keys'], { query, everyMs: EVERY_MS, keep: true });
  const [doomed, setDoomed] = useState<KeyView>();
  const [revoked, setRevoked] = useState<string>();
  const revoking: Column<KeyView> = {
    header: 'Action',
    end: true,
    cell: (key) =>
      (key.state === 'live' || key.state === 'dormant') && (
        <Button small aria-label={`Revoke ${key.id}`} onClick={() => setDoomed(key)}>
          Revoke
        </Button>
      ),
  };
  const columns = [KEY, ...LIFE, ...(isAdmin ? [revoking] : [])];
  return (
    <>
      {!agent && (
        <SearchBar label="Search keys" {...NOT_A_KEY}>
          <select
            aria-label="State"
            value={filters.state ?? ''}
            onChange={({ target }) => setFilters({ state: target.value })}
          >
            <option value="">Any state</option>
            {Object.keys(TONES).map((state) => (
              <option key={state} value={state}>
                {labelOf(state)}
              </option>
            ))}
          </select>
        </SearchBar>
      )}
      {revoked && (
        <Focused key={revoked}>
          <Notice icon="ban" role="status">
            <p>
              <code>{revoked}</code> is revoked.
            </p>
          </Notice>
        </Focused>
      )}
      <Card title={agent && 'Keys'} flush>
        <Loaded query={listed}>
          {({ keys, ...paged }) => (
            <>
              {keys.length > 0 ? (
                <Table label="Keys" columns={columns} rows={keys} keyOf={({ id }) => id} />
              ) : Object.keys(filters).length > 0 ? (
                <Empty icon="search" title="No key matches" />
              ) : (
                <Empty icon="key" title="There are no keys">
                  {isAdmin ? 'Create one' : 'An admin can create one'} to connect Claude Code, Cursor, VS Code
                  or an SDK.
                </Empty>
              )}
              <OffsetPager {...paged} />
            </>
          )}
        </Loaded>
      </Card>
      {listed.data?.keys.some(({ state }) => state === 'dormant') && (
        <p className="soft small">
          A dormant key is refused now, but would work again if its agent, environment or sign-in came back.
        </p>
      )}
      {doomed && <Revoke doomed={doomed} onRevoked={setRevoked} onClose={() => setDoomed(undefined)} />}
    </>
  );
}

interface RevokeProps {
  doomed: KeyView;
  onRevoked: (id: string) => void;
  onClose: () => void;
}

function Revoke({ doomed: { id, agent }, onRevoked, onClose }: RevokeProps) {
  const revocation = useSend();
  function onSuccess() {
    onClose();
    onRevoked(id);
  }
  return (
    <Dialog title={`Revoke this key of ${agent}?`} onClose={onClose}>
      <code>{id}</code>
      <p>It stops working at once, for calls that are already waiting too. This cannot be undone.</p>
      <Refused error={revocation.error} />
      <div className="actions">
        <Button onClick={onClose}>Keep it</Button>
        <Button
          kind="danger"
          busy={revocation.isPending}
          onClick={() => revocation.mutate({ method: 'DELETE', path: ['keys', id] }, { onSuccess })}
        >
          Revoke key
        </Button>
      </div>
    </Dialog>
  );
}
