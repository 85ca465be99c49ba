import { useState } from 'react';
import { useSend } from '../api/index.js';
import { Button, Dialog, Field, Refused } from '../ui/index.js';

const REASON_LENGTH_MAX = 500;

export function Cancel({ id }: { id: string }) {
  const [isOpen, setOpen] = useState(false);
  const [reason, setReason] = useState('');
  const cancellation = useSend();
  const close = () => setOpen(false);
  const cancel = () =>
    cancellation.mutate(
      { path: ['cases', id, 'cancel'], body: { reason: reason.trim() || undefined } },
      { onSuccess: close },
    );
  return (
    <>
      <Button icon="ban" onClick={() => setOpen(true)}>
        Cancel case
      </Button>
      {isOpen && (
        <Dialog title="Cancel this case?" onClose={close}>
          <p>
            Every credential of this case and of its sub-cases stops working at once. This cannot be undone.
          </p>
          <Field label="Reason" hint="Optional. It stays in the timeline.">
            <textarea
              rows={2}
              maxLength={REASON_LENGTH_MAX}
              value={reason}
              onChange={({ target }) => setReason(target.value)}
            />
          </Field>
          <Refused error={cancellation.error} />
          <div className="actions">
            <Button onClick={close}>Keep it open</Button>
            <Button kind="danger" busy={cancellation.isPending} onClick={cancel}>
              Cancel it
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
