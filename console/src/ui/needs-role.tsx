import type { Role } from '#libs/contracts';
import { useSession } from '../api/index.js';
import { listOf } from './words.js';

/** The sentence that stands in for a control, or beside a disabled one. `to` is what it does: "Making a key". */
export function NeedsRole({ anyOf, to }: { anyOf: Role[]; to: string }) {
  return `${to} needs the role ${anyOf.join(' or ')}, and you have ${listOf(useSession().roles)}.`;
}
