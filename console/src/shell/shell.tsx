import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { Link, NavLink, Outlet, ScrollRestoration, useLocation } from 'react-router';
import type { GatewayView } from '#libs/contracts';
import { usePageLink, useRead, useRole, useSession } from '../api/index.js';
import { signOut } from '../api/session.js';
import type { Section } from '../section.js';
import { SECTIONS } from '../sections.js';
import { Badge, Button, Icon, labelOf, listOf, Refused, Text } from '../ui/index.js';
import { Brand } from './porch.js';

export function Shell() {
  const { name, signedIn, roles, via } = useSession();
  const leave = useMutation({ mutationFn: signOut });
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const shown = useRef(pathname);
  // A new page takes the focus, as it would after a load.
  useEffect(() => {
    if (shown.current !== pathname) main.current?.focus({ preventScroll: true });
    shown.current = pathname;
  }, [pathname]);
  const isNameless = via === 'link' && !roles.includes('approver');
  const who = isNameless ? 'One-time link' : (signedIn?.name ?? signedIn?.subject ?? name);

  return (
    <div className="shell">
      <header className="rail">
        <button type="button" className="skip button" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Brand />
        <Workspace />
        <nav className="nav" aria-label="Sections">
          {SECTIONS.map((section) => (
            <SectionLink key={section.path} section={section} />
          ))}
        </nav>
        <div className="account">
          <div>
            <p title={who}>
              <Text>{who}</Text>
            </p>
            <p className="soft">{labelOf(listOf(roles))}</p>
          </div>
          <Button
            kind="quiet"
            icon="signOut"
            aria-label="Sign out"
            busy={leave.isPending}
            onClick={() => leave.mutate()}
          />
        </div>
      </header>
      <main ref={main} tabIndex={-1} className="stack">
        <Refused error={leave.error && new Error(`You are still signed in. ${leave.error.message}`)} />
        <Outlet />
      </main>
      <ScrollRestoration />
    </div>
  );
}

function Workspace() {
  const { workspace } = useSession();
  const env = useRead<GatewayView>(['gateway'], { enabled: useRole('admin', 'auditor') }).data?.env;
  return (
    <Link className="workspace" to="/sign-in?switch" title="Change workspace">
      <span>{workspace}</span>
      {env && <Badge tone={env === 'prod' ? 'neutral' : 'info'}>{env}</Badge>}
      <span className="unseen">Change workspace</span>
      <Icon name="swap" />
    </Link>
  );
}

function SectionLink({ section: { path, label, shortLabel, icon, roles, Count } }: { section: Section }) {
  const isOpen = useRole(...roles);
  return (
    <NavLink to={usePageLink()([path])} className={isOpen ? 'open' : 'off-phone'}>
      <Icon name={icon} />
      <span className={shortLabel && 'off-phone'}>{label}</span>
      {shortLabel && <span className="on-phone">{shortLabel}</span>}
      {isOpen ? (
        Count && <Count />
      ) : (
        <span className="locked">
          <Icon name="lock" />
          <span className="unseen">(needs another role)</span>
        </span>
      )}
    </NavLink>
  );
}
