import { useState } from 'react';
import { setupsOf } from '#libs/clients';
import type { GatewayView, IssuedKey } from '#libs/contracts';
import { useRead } from '../api/index.js';
import { Button, Code, Focused, Notice, Time } from '../ui/index.js';

const STAND_IN_URL = 'https://gateway.example';

/** A new key, and the lines that put it to use. */
export function ShownOnce({ issued: { key, expiresAt }, onDone }: { issued: IssuedKey; onDone: () => void }) {
  const gateway = useRead<GatewayView>(['gateway']);
  return (
    <>
      <Focused>
        <Notice tone="warning" icon="eye" title="Copy it now: it is shown only once">
          <p>
            The gateway keeps only its hash.{' '}
            {expiresAt ? (
              <>
                It expires <Time at={expiresAt} />.
              </>
            ) : (
              'It works until it is revoked.'
            )}
          </p>
        </Notice>
      </Focused>
      <Code text={key} what="key" />
      {!gateway.isPending && <Setups url={gateway.data?.url} agentKey={key} />}
      <div className="actions">
        <Button kind="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    </>
  );
}

function Setups({ url, agentKey }: { url: string | undefined; agentKey: string }) {
  const [chosen, choose] = useState(0);
  const setups = setupsOf(url ?? STAND_IN_URL, agentKey);
  return (
    <>
      <fieldset className="choices">
        <legend>Connect a client</legend>
        {setups.map(({ client }, at) => (
          <label key={client}>
            <input type="radio" name="client" checked={at === chosen} onChange={() => choose(at)} />
            {client}
          </label>
        ))}
      </fieldset>
      <div className="stack">
        {setups[chosen]?.snippets.map(({ where, text }) => (
          <figure key={text} className="stack tight">
            <figcaption className="soft small">{where}</figcaption>
            <Code text={text} what="these lines" />
          </figure>
        ))}
        {!url && (
          <p className="soft small">
            Put the gateway’s address in place of <code>{STAND_IN_URL}</code>. It is filled in once edge has{' '}
            <code>COUNTERFOIL_PUBLIC_URL</code>.
          </p>
        )}
      </div>
    </>
  );
}
