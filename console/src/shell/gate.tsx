import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import { Link, Navigate, useHref, useLocation, useNavigate, useParams } from 'react-router';
import { pathOf } from '../api/client.js';
import { type Proof, SessionContext, signIn, useSessionQuery } from '../api/session.js';
import { Failed, Loading, Notice, Refused, Text } from '../ui/index.js';
import { Porch } from './porch.js';
import { Shell } from './shell.js';
import { SignIn } from './sign-in.js';

/** Shows a workspace's pages to its session. Anyone else signs in where they stand, so a link keeps its place. */
export function Gate() {
  const { workspace } = useParams();
  const { data: session, error, refetch } = useSessionQuery();
  if (session === undefined) {
    return <Porch title="Console">{error ? <Failed error={error} retry={refetch} /> : <Loading />}</Porch>;
  }
  if (session === 'none') return <SignIn workspace={workspace} />;
  if (session === 'ended') {
    return (
      <SignIn workspace={workspace}>
        <Notice tone="info" icon="clock" role="status">
          <p>Your session has ended. Sign in again to carry on where you were.</p>
        </Notice>
      </SignIn>
    );
  }
  if (workspace === undefined) return <Navigate to={pathOf([session.workspace])} replace />;
  if (session.workspace !== workspace) {
    return (
      <SignIn workspace={workspace}>
        <Notice tone="info">
          <p>
            You are signed in to another workspace, and signing in here leaves it.{' '}
            <Link to={pathOf([session.workspace])}>
              Go back to <Text>{session.workspace}</Text>
            </Link>
          </p>
        </Notice>
      </SignIn>
    );
  }
  return (
    <SessionContext value={session}>
      <Shell />
    </SessionContext>
  );
}

/** Spends a proof that came in the address, and takes it out of the history. */
function useRedeemed(kind: 'link' | 'callback', value: string | null) {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const { mutate, error } = useMutation({
    mutationFn: signIn,
    onSuccess: (next) => navigate(next, { replace: true }),
    onError: () => navigate(pathname, { replace: true }),
  });
  useEffect(() => {
    if (value) mutate({ [kind]: value } as Proof);
  }, [kind, value, mutate]);
  return error;
}

function SigningIn() {
  return (
    <Porch title="Signing in">
      <Loading />
    </Porch>
  );
}

export function Entrance() {
  const { hash, search } = useLocation();
  const link = new URLSearchParams(hash.slice(1)).get('link');
  const error = useRedeemed('link', link);
  const { data: session } = useSessionQuery();
  if (link) return <SigningIn />;
  const isSignedIn = typeof session === 'object';
  if (isSignedIn && new URLSearchParams(search).has('switch')) return <SignIn choosing />;
  if (!error) return <Gate />;
  return (
    <SignIn>
      <Refused error={error} />
      {isSignedIn && (
        <Link className="button primary" to={pathOf([session.workspace])}>
          Carry on with the session that you have
        </Link>
      )}
    </SignIn>
  );
}

/** Where the issuer sends people back to. */
export function Callback() {
  const { workspace = '' } = useParams();
  const { pathname, search } = useLocation();
  // The window's own address moves on before the router's does, and a code must be sent only once.
  const callback = useHref({ pathname, search });
  const error = useRedeemed('callback', search && callback);
  if (search) return <SigningIn />;
  if (!error) return <Navigate to={pathOf([workspace])} replace />;
  return (
    <SignIn workspace={workspace} onward>
      <Refused error={error} />
    </SignIn>
  );
}
