import { useState } from 'react';
import type { Receipt } from '#libs/contracts';
import { useRole, useSend } from '../api/index.js';
import { Button, Dialog, Field, Form, NeedsRole, Notice, Refused, Text, Time } from '../ui/index.js';
import { isInFlight } from './standing.js';

const REASON_LENGTH_MAX = 500;

/** What a person should make of a receipt that says less, or worse, than its agent was told. */
export function NextStep({ receipt }: { receipt: Receipt }) {
  const { outcome, verification, statement } = receipt;
  if (verification === 'contradicted') {
    return (
      <Notice tone="danger" title="The evidence contradicts this call">
        <p>The agent may believe that the work is done. What to do next:</p>
        <ol>
          <li>
            Read the evidence below, and <AtTheVendor receipt={receipt} />.
          </li>
          <li>Tell whoever relies on it, and have the work done again if it is still wanted.</li>
          <li>Download the proof, if you may need to take it up with the vendor.</li>
        </ol>
      </Notice>
    );
  }
  if (outcome === 'unknown' && !isInFlight(receipt)) return <Unknown receipt={receipt} />;
  if (!statement) return null;
  return (
    <Notice title={<span className="capital">{statement}</span>}>
      <p>
        This call went through a third party. The gateway cannot see what that did, so this receipt will never
        read as verified. If it matters, check at the vendor.
      </p>
    </Notice>
  );
}

function AtTheVendor({ receipt: { vendorRequestId, sentAt, receivedAt } }: { receipt: Receipt }) {
  return (
    <>
      look at the vendor for the request of <Time at={sentAt ?? receivedAt} as="full" />
      {vendorRequestId && (
        <>
          , which it calls{' '}
          <code>
            <Text>{vendorRequestId}</Text>
          </code>
        </>
      )}
    </>
  );
}

function Unknown({ receipt }: { receipt: Receipt }) {
  const mayResolve = useRole('admin');
  const [isResolving, setResolving] = useState(false);
  const { verification, checkUntil } = receipt;
  return (
    <Notice tone="warning" icon="question" title="Nobody knows yet whether this call took effect">
      <p>
        It may have reached the vendor, and no definite answer came.{' '}
        {verification === 'pending' && checkUntil && (
          <>
            The gateway goes on looking until <Time at={checkUntil} as="exact" />.{' '}
          </>
        )}
        What to do next:
      </p>
      <ol>
        <li>Do not repeat the call. It could take effect twice.</li>
        <li>
          With the arguments below, <AtTheVendor receipt={receipt} />.
        </li>
        <li>Record what you find. {!mayResolve && <NeedsRole anyOf={['admin']} to="That" />}</li>
      </ol>
      <div className="row">
        <Button disabled={!mayResolve} onClick={() => setResolving(true)}>
          Record the outcome
        </Button>
      </div>
      {isResolving && <Resolve id={receipt.id} onClose={() => setResolving(false)} />}
    </Notice>
  );
}

function Resolve({ id, onClose }: { id: string; onClose: () => void }) {
  const resolve = useSend();
  return (
    <Dialog title="Record the outcome" onClose={onClose}>
      <Form
        onSubmit={(body) =>
          resolve.mutate({ path: ['receipts', id, 'resolve'], body }, { onSuccess: onClose })
        }
      >
        <p className="soft">
          This can be done once. The receipt stays unverified, and evidence from the vendor overrides it.
        </p>
        <fieldset className="choices">
          <legend>What did you find at the vendor?</legend>
          <label>
            <input type="radio" name="outcome" value="succeeded" required /> It took effect
          </label>
          <label>
            <input type="radio" name="outcome" value="failed" required /> It did not
          </label>
        </fieldset>
        <Field label="How do you know?" hint="This stays in the ledger for good.">
          <textarea name="reason" rows={3} maxLength={REASON_LENGTH_MAX} required />
        </Field>
        <Refused error={resolve.error} />
        <div className="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" kind="primary" busy={resolve.isPending}>
            Record
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
