import type { ReactNode } from 'react';
import type { Tone } from './badge.js';
import { Icon, type IconName } from './icon.js';
import { Time } from './time.js';

export interface Moment {
  title: ReactNode;
  at?: string | number;
  icon?: IconName;
  tone?: Tone;
  badge?: ReactNode;
  detail?: ReactNode;
}

export function Timeline({ label, moments }: { label: string; moments: Moment[] }) {
  return (
    <ol className="timeline" aria-label={label}>
      {moments.map(({ title, at, icon = 'dot', tone = 'neutral', badge, detail }, index) => (
        <li key={index}>
          <span className={`timeline-dot tone-${tone}`}>
            <Icon name={icon} />
          </span>
          <div className="stack tight">
            <div className="timeline-head row apart">
              <div className="row">
                <strong>{title}</strong>
                {badge}
              </div>
              {at !== undefined && <Time at={at} as="exact" />}
            </div>
            {detail}
          </div>
        </li>
      ))}
    </ol>
  );
}
