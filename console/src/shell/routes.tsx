import { Navigate, Outlet, type RouteObject } from 'react-router';
import { useRole } from '../api/index.js';
import type { Section } from '../section.js';
import { SECTIONS } from '../sections.js';
import { Card, Forbidden, NeedsRole, Page } from '../ui/index.js';
import { Callback, Entrance, Gate } from './gate.js';
import { Broken, BrokenShell, HomeLink, NotFound } from './mishaps.js';

function Guarded({ section }: { section: Section }) {
  if (useRole(...section.roles)) return <Outlet />;
  return (
    <Page title={section.label}>
      <Card flush>
        <Forbidden action={<HomeLink />}>
          <NeedsRole anyOf={section.roles} to="Seeing this page" />
        </Forbidden>
      </Card>
    </Page>
  );
}

function Home() {
  return <Navigate to={useRole('approver') ? 'approvals' : 'receipts'} replace />;
}

const pages: RouteObject[] = [
  { index: true, Component: Home },
  ...SECTIONS.map((section) => ({
    path: section.path,
    element: <Guarded section={section} />,
    children: section.routes,
  })),
  { path: '*', Component: NotFound },
];

export const ROUTES: RouteObject[] = [
  {
    ErrorBoundary: BrokenShell,
    children: [
      { index: true, Component: Entrance },
      { path: 'sign-in', Component: Entrance },
      { path: ':workspace/callback', Component: Callback },
      { path: ':workspace', Component: Gate, children: [{ ErrorBoundary: Broken, children: pages }] },
    ],
  },
];
