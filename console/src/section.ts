import type { ComponentType } from 'react';
import type { RouteObject } from 'react-router';
import type { Role } from '#libs/contracts';
import type { IconName } from './ui/index.js';

/** One entry of the navigation, and the pages under it. */
export interface Section {
  path: string;
  label: string;
  /** For the bar on a phone. */
  shortLabel?: string;
  icon: IconName;
  /** Anyone else is told which role it takes. */
  roles: Role[];
  routes: RouteObject[];
  /** Beside the label. */
  Count?: ComponentType;
}
