import { Refusal } from '#libs/contracts';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/;

export type OriginCheck = (headers: { host?: string; origin?: string }) => void;

/**
 * Keeps web pages out, those that rebind a name to this address among them. On loopback only loopback
 * names pass, besides those listed. Elsewhere any Host passes unless some are listed, and no Origin does.
 */
export function originCheck({
  listensOn,
  hosts,
  origins,
}: {
  listensOn: string;
  hosts?: string[];
  origins?: string[];
}): OriginCheck {
  const local = LOOPBACK.test(listensOn);
  // As copied from an address bar, an origin ends in a slash that browsers do not send.
  const listed = origins?.map((origin) => origin.replace(/\/$/, ''));
  const isLocal = (authority: string): boolean => local && LOOPBACK.test(withoutPort(authority));
  return (headers) => {
    const host = headers.host?.toLowerCase() ?? '';
    const origin = headers.origin?.toLowerCase();
    if (!(isLocal(host) || (hosts ? hosts.includes(withoutPort(host)) || hosts.includes(host) : !local))) {
      throw new Refusal(
        'forbidden',
        'This Host is not allowed. An operator can add it to COUNTERFOIL_ALLOWED_HOSTS.',
      );
    }
    if (origin !== undefined && !listed?.includes(origin) && !isLocal(origin.replace(/^https?:\/\//, ''))) {
      throw new Refusal(
        'forbidden',
        'This Origin is not allowed. An operator can add it to COUNTERFOIL_ALLOWED_ORIGINS.',
      );
    }
  };
}

function withoutPort(authority: string): string {
  return authority.replace(/:\d+$/, '');
}
