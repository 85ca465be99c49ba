import { messageOf } from '#libs/contracts';

export const HUNG_UP = 'it closed the connection';

const HINTS: [RegExp, string][] = [
  [/^WRONGPASS/, 'Check the user and password in REDIS_URL.'],
  [/^NOAUTH/, 'Give the password in REDIS_URL.'],
  [/alert (certificate required|handshake failure)/, 'Set COUNTERFOIL_REDIS_CERT and COUNTERFOIL_REDIS_KEY.'],
  [/alert (unknown ca|.*certificate)/, 'Redis does not accept COUNTERFOIL_REDIS_CERT.'],
  [/does not match certificate/, "REDIS_URL must use a name that is in Redis's certificate."],
  [
    /self.signed|unable to (verify|get)/,
    "Set COUNTERFOIL_REDIS_CA to the CA that signed Redis's certificate.",
  ],
  [/wrong version number|packet length too long/, 'If Redis does not use TLS, REDIS_URL must be redis://….'],
];

const BROKEN_OFF = new RegExp(`ECONNRESET|EPIPE|${HUNG_UP}`);

/** Why a connection failed, with what to do about it where that is known. */
export function faultOf(
  error: unknown,
  { secure, password }: { secure: boolean; password?: string },
): string {
  const said = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  // OpenSSL puts its reason among codes and source files.
  const reason = /:SSL routines:\w*:([^:]+)/.exec(said)?.[1] ?? said.trim();
  // Redis quotes the arguments of a command that it does not know.
  const cause = password ? reason.replace(/, with args beginning.*/s, '') : reason;
  const hint = HINTS.find(([pattern]) => pattern.test(cause))?.[1] ?? guessOf(cause, secure);
  return hint ? `${cause.replace(/[.:]$/, '')}. ${hint}` : cause;
}

function guessOf(cause: string, secure: boolean): string | undefined {
  if (!BROKEN_OFF.test(cause)) return undefined;
  return secure
    ? 'If Redis asks for a client certificate, check COUNTERFOIL_REDIS_CERT.'
    : 'If Redis uses TLS, REDIS_URL must be rediss://….';
}
