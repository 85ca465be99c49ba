import { Fragment, type ReactNode, useEffect } from 'react';
import { Link } from 'react-router';
import type { Tone } from './badge.js';
import { spelledOut } from './exact.js';
import { Icon, type IconName } from './icon.js';
import { Text } from './text.js';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${spelledOut(title)} · Counterfoil`;
  }, [title]);
}

interface PageProps {
  title: string;
  /** Beside the title. */
  badge?: ReactNode;
  /** A line under the title. */
  lead?: ReactNode;
  back?: { to: string; label: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, lead, back, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div className="page stack">
      <div className="page-head">
        <div>
          {back && (
            <Link className="back" to={back.to}>
              <Icon name="left" />
              {back.label}
            </Link>
          )}
          <div className="row">
            <h1>
              <Text>{title}</Text>
            </h1>
            {badge}
          </div>
          {lead && <p className="soft">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a state. */
  flush?: boolean;
  /** What it shows is about to be replaced. */
  stale?: boolean;
  children: ReactNode;
}

export function Card({ title, actions, flush, stale, children }: CardProps) {
  return (
    <section className="card" aria-busy={stale}>
      {title && (
        <div className="card-head row apart">
          <h2>{title}</h2>
          {actions}
        </div>
      )}
      {flush ? children : <div className="card-body stack">{children}</div>}
    </section>
  );
}

/** Names and values. One whose value is undefined, false or empty is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value === 0 || Boolean(value))
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

const NOTICE_ICONS: Record<Tone, IconName> = {
  neutral: 'info',
  info: 'info',
  warning: 'alert',
  danger: 'alert',
  verified: 'verified',
};

interface NoticeProps {
  tone?: Tone;
  icon?: IconName;
  title?: ReactNode;
  role?: 'alert' | 'status';
  children?: ReactNode;
}

export function Notice({ tone = 'neutral', icon, title, role, children }: NoticeProps) {
  return (
    <div className={`notice tone-${tone}`} role={role}>
      <Icon name={icon ?? NOTICE_ICONS[tone]} />
      <div className="stack">
        {title && <p className="notice-title">{title}</p>}
        {children}
      </div>
    </div>
  );
}

interface TabsProps {
  label: string;
  tabs: { label: string; to: string; current: boolean }[];
}

/** Views of one page, each with its own address. */
export function Tabs({ label, tabs }: TabsProps) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.label} to={tab.to} aria-current={tab.current || undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
