/** A request with no credential on it yet. */
export interface VendorRequest {
  method: string;
  /** Encoded path and query, to follow the connection's `base_url`. */
  target: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string;
}
