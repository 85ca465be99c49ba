import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.js';

/** `verified` is the only green, and is for a verified effect alone. */
export type Tone = 'neutral' | 'info' | 'warning' | 'danger' | 'verified';

interface BadgeProps {
  tone?: Tone;
  icon?: IconName;
  /** For a warning or danger that must stand out of a list. */
  solid?: boolean;
  children: ReactNode;
}

export function Badge({ tone = 'neutral', icon, solid, children }: BadgeProps) {
  return (
    <span className={`badge tone-${tone}${solid ? ' solid' : ''}`}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}
