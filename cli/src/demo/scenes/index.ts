import type { Scene } from '../stage.js';
import { allowed } from './allowed.js';
import { approved, limited } from './approved.js';
import { budget } from './budget.js';
import { denied } from './denied.js';
import { contradicted, verified } from './effects.js';
import { proof } from './proof.js';
import { receipts } from './receipts.js';
import { replayed } from './replayed.js';
import { signed } from './signed.js';

/** In the order of play. */
export const SCENES: Scene[] = [
  allowed,
  verified,
  contradicted,
  signed,
  denied,
  replayed,
  approved,
  limited,
  budget,
  receipts,
  proof,
];
