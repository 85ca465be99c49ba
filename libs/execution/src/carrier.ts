import type {
  Ending,
  Errand,
  ErrorBody,
  Home,
  Id,
  OutcomeOf,
  PermitMessage,
  Progress,
} from '#libs/contracts';
import type { Breaker, Credential } from '#libs/egress';
import type { JsonObject } from '#libs/json';
import type { ExecutionDeps } from './deps.js';
import type { Route } from './request.js';

/** What an exchange says of the upstream, for its breaker. */
export type Health = 'well' | 'failing' | 'neither';

export type ErrandReport = Pick<OutcomeOf<'errand_done'>, 'answer' | 'fault' | 'retryAfterMs'>;

/** What any call or errand has in hand once it may go out. */
export interface Departure {
  deps: ExecutionDeps;
  home: Home;
  credential: Credential | undefined;
  /** This replica is stopping. */
  signal: AbortSignal;
}

/** A call that has passed the fence. */
export interface FencedCall extends Departure {
  permit: PermitMessage;
  attempt: Id<'att'>;
  /** Until the call's deadline. */
  leftMs: number;
  breaker: Breaker;
  /** Passes the fence again: the key is not revoked, and no other attempt has taken the call over. */
  mayGoOn: () => Promise<boolean>;
  /** The caller has given up. A carrier whose upstream cannot be told so does better to wait for the answer. */
  cancelled: AbortSignal;
  /** Present if the caller listens. It bounds, coalesces and never throws; the carrier scrubs `message` of secrets. */
  onProgress?: (progress: Progress) => void;
}

/** Takes one call to its upstream, in the way of the connection's target. Whatever happens there, it does not throw. */
export interface Carrier {
  /** Runs before the fence, and may ask the upstream. Gives the reason if the call must not go. */
  vet?(departure: Departure): Promise<ErrorBody | undefined>;
  call(fenced: FencedCall): Promise<{ ending: Ending; health: Health }>;
  errand(departure: Departure, errand: Errand): Promise<{ report: ErrandReport; health: Health }>;
}

/** Runs before the fence. It sends nothing, and throws if the arguments cannot be sent. */
export type MakeCarrier = (route: Route, receiptId: Id<'rcpt'>, args: JsonObject) => Carrier;
