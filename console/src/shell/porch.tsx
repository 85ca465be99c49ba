import type { ReactNode } from 'react';
import mark from '../mark.svg';
import { useTitle } from '../ui/index.js';

export function Brand() {
  return (
    <div className="brand">
      <img src={mark} alt="" width="28" height="28" />
      <span>Counterfoil</span>
    </div>
  );
}

/** The frame of a page outside any workspace. */
export function Porch({ title, lead, children }: { title: string; lead?: ReactNode; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="porch">
      <Brand />
      <div className="card stack">
        <div className="stack tight">
          <h1>{title}</h1>
          {lead && <p className="soft">{lead}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}
