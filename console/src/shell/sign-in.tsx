import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { pathOf, send } from '../api/client.js';
import { signIn } from '../api/session.js';
import { Button, Code, Field, Form, Icon, Loaded, Refused, Text } from '../ui/index.js';
import { Porch } from './porch.js';

const NAME = /^[a-z0-9_-]{1,64}$/;
const NEXT_LENGTH_MAX = 1000;

interface SignInProps {
  /** The one that the address names. */
  workspace?: string;
  /** Asks for a workspace even where the gateway has a usual one. */
  choosing?: boolean;
  /** This address is no page to come back to. */
  onward?: boolean;
  children?: ReactNode;
}

export function SignIn({ workspace: named, choosing, onward, children }: SignInProps) {
  const ways = useQuery({
    queryKey: ['ways', named],
    queryFn: () =>
      send<{ workspace?: string; issuer?: string }>('GET', ['sign-in'], { query: { workspace: named } }),
  });
  const workspace = choosing ? undefined : (named ?? ways.data?.workspace);
  const stays = named !== undefined && !onward;
  const lead = workspace && (
    <>
      to workspace{' '}
      <strong>
        <Text>{workspace}</Text>
      </strong>
    </>
  );
  return (
    <Porch title="Sign in" lead={lead}>
      {children}
      <Loaded query={ways}>
        {({ issuer }) => (
          <>
            {!workspace && choosing && <WorkspaceChoice />}
            {workspace && issuer && <ByIssuer workspace={workspace} issuer={issuer} stays={stays} />}
            <div className="ways">
              <Way title="Use a one-time link" open={!issuer && !choosing}>
                <p className="soft">Run this where the gateway runs, and open the link that it prints.</p>
                <Code text="counterfoil console" what="the command" />
              </Way>
              <Way title="Use a personal token">
                <ByToken stays={stays} />
              </Way>
            </div>
          </>
        )}
      </Loaded>
      {!choosing && (
        <Link className="small" to="/sign-in?switch">
          {workspace ? 'Choose another workspace' : 'Use single sign-on for a workspace'}
        </Link>
      )}
    </Porch>
  );
}

function Way({ title, open, children }: { title: string; open?: boolean; children: ReactNode }) {
  return (
    <details open={open}>
      <summary>
        {title}
        <Icon name="right" />
      </summary>
      <div className="stack tight">{children}</div>
    </details>
  );
}

function WorkspaceChoice() {
  const navigate = useNavigate();
  const [isWrong, setWrong] = useState(false);
  function go({ workspace = '' }: Record<string, string>) {
    const name = workspace.trim().toLowerCase();
    if (NAME.test(name)) void navigate(pathOf([name]));
    else setWrong(true);
  }
  return (
    <Form onSubmit={go}>
      <Field
        label="Workspace"
        error={isWrong ? 'A name has 1 to 64 letters, digits, "_" or "-".' : undefined}
      >
        <input name="workspace" autoCapitalize="none" spellCheck={false} />
      </Field>
      <Button type="submit" kind="primary">
        Continue
      </Button>
    </Form>
  );
}

function ByIssuer({ workspace, issuer, stays }: { workspace: string; issuer: string; stays: boolean }) {
  const begin = useMutation({
    async mutationFn() {
      const here = location.pathname + location.search;
      const next = stays && here.length <= NEXT_LENGTH_MAX ? here : undefined;
      location.assign((await send<{ url: string }>('POST', ['sign-in'], { body: { workspace, next } })).url);
    },
  });
  return (
    <div className="stack tight">
      <Refused error={begin.error} />
      <Button kind="primary" busy={begin.isPending} onClick={() => begin.mutate()}>
        Continue with single sign-on
      </Button>
      <p className="soft small centred">
        at <Text>{new URL(issuer).host}</Text>
      </p>
    </div>
  );
}

function ByToken({ stays }: { stays: boolean }) {
  const navigate = useNavigate();
  const open = useMutation({
    mutationFn: signIn,
    onSuccess: (next) => (stays ? undefined : navigate(next, { replace: true })),
  });
  return (
    <Form onSubmit={({ personalToken = '' }) => open.mutate({ personalToken })}>
      <Field
        label="Personal token"
        hint="For approvers. An admin makes one for you."
        error={open.error?.message}
      >
        <input
          name="personalToken"
          type="password"
          placeholder="cf_person_…"
          autoComplete="current-password"
          required
        />
      </Field>
      <Button type="submit" busy={open.isPending}>
        Sign in with the token
      </Button>
    </Form>
  );
}
