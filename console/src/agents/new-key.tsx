import { useState } from 'react';
import type { AgentPage, IssuedKey } from '#libs/contracts';
import { useRead, useRole, useSend } from '../api/index.js';
import { Button, Dialog, Field, Form, Loaded, Refused } from '../ui/index.js';
import { ShownOnce } from './shown-once.js';

const OPTIONS_MAX = 1000;
const LIFETIMES = {
  '': 'Never',
  '1h': 'In an hour',
  '1d': 'In a day',
  '30d': 'In 30 days',
  '90d': 'In 90 days',
  '365d': 'In a year',
};

/** The button, and all that follows it. Without `agent`, it asks which. */
export function NewKey({ agent }: { agent?: string }) {
  const [isOpen, setOpen] = useState(false);
  if (!useRole('admin')) return null;
  return (
    <>
      <Button kind="primary" icon="plus" onClick={() => setOpen(true)}>
        Create key
      </Button>
      {isOpen && <Issuing agent={agent} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The key lives in this component alone, and goes with it. */
function Issuing({ agent, onClose }: { agent?: string; onClose: () => void }) {
  const creation = useSend<IssuedKey>();
  const roster = useRead<AgentPage>(['agents'], { query: { limit: OPTIONS_MAX }, enabled: !agent });
  const issued = creation.data;

  const formFor = (names: string[]) => (
    <Form
      onSubmit={({ agent: name, expiresAfter }) =>
        creation.mutate({ path: ['keys'], body: { agent: name, ...(expiresAfter && { expiresAfter }) } })
      }
    >
      <Field
        label="Agent"
        hint={
          names.length > 0
            ? 'The key can do what this agent may, and no more.'
            : 'The workspace has no agents yet.'
        }
      >
        <select name="agent" required autoFocus>
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label="Expires">
        <select name="expiresAfter">
          {Object.entries(LIFETIMES).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      <Refused error={creation.error} />
      <div className="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" kind="primary" busy={creation.isPending}>
          Create
        </Button>
      </div>
    </Form>
  );

  return (
    <Dialog
      title={issued ? `New key for ${issued.agent}` : 'Create a key'}
      wide={issued !== undefined}
      onClose={onClose}
    >
      {issued ? (
        <ShownOnce issued={issued} onDone={onClose} />
      ) : agent ? (
        formFor([agent])
      ) : (
        <Loaded query={roster}>{({ agents }) => formFor(agents.map(({ name }) => name))}</Loaded>
      )}
    </Dialog>
  );
}
