/** What the user asked `connectors add` for. */
export interface Wish {
  name: string;
  workspace: string;
  /** Relative to the workspace folder. */
  spec?: string;
  baseUrl?: string;
  allowPrivate?: boolean;
  settings: Record<string, string>;
}

/** What adding one connection writes into a workspace folder. */
export interface Connector {
  /** The connection's YAML, not indented. */
  connection: string;
  /** New files, by their path in the folder. */
  files: Record<string, string>;
  /** What is left for the user to decide. */
  notes: string[];
}

/** Says why a connection cannot be added as asked. */
export class ConnectorFault extends Error {}

/** The start of the names of a connection's secrets. */
export function secretPrefixOf(name: string): string {
  return name.toUpperCase().replaceAll('-', '_').replace(/^\d/, '_$&');
}

/** The agents that a starter policy permits. */
export function groupOf(name: string): string {
  return `${name}-users`;
}

export function addressLinesOf(baseUrl: string, allowPrivate: boolean | undefined): string {
  return `base_url: ${JSON.stringify(baseUrl)}${allowPrivate ? '\nallow_private: true' : ''}`;
}
