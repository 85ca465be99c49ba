/** A secret that is sent as it stands. */
export type FixedAuth =
  | { scheme: 'bearer'; secret: string }
  /** With no `username`, the secret is `user:password`. */
  | { scheme: 'basic'; secret: string; username?: string }
  | { scheme: 'header'; secret: string; name: string; prefix?: string }
  | { scheme: 'query'; secret: string; name: string };

export interface OAuthClient {
  scheme: 'oauth2';
  tokenUrl: string;
  clientId: string;
  /** Names the client secret. A public client has none. */
  secret?: string;
  clientAuth: 'basic' | 'body';
  scopes: string[];
  /** Added to the authorization request or, where there is none, to the token request. */
  params: Record<string, string>;
  /** Each agent has tokens of its own. */
  perAgent: boolean;
  /** Present where a person logs in. Without it, the grant is client credentials. */
  login?: { authorizationUrl: string; redirectUri?: string; issuer?: string };
}

export interface AwsAuth {
  scheme: 'aws_sigv4';
  secret: string;
  region: string;
  service: string;
  /** With it, the secret is the secret access key alone. */
  accessKeyId?: string;
}

export function isS3(service: string): boolean {
  return /^s3(express|-outposts|-object-lambda)?$/.test(service);
}

/** How a connection's secret joins a request. */
export type ConnectionAuth = FixedAuth | OAuthClient | AwsAuth;

export const AGENT_SLOT = '{agent}';

export function isPerAgent(name: string | undefined): boolean {
  return name?.includes(AGENT_SLOT) ?? false;
}

/** The agent's name goes in as it stands. Folding its case or its "-" could give two agents one secret. */
export function forAgent(name: string, agent: string): string {
  return name.replace(AGENT_SLOT, agent);
}

/** The agent whose secret `name` is, under a per-agent `pattern`. */
export function agentIn(pattern: string, name: string): string | undefined {
  const [before = '', after = ''] = pattern.split(AGENT_SLOT);
  const agent = name.slice(before.length, name.length - after.length);
  return /^[a-z0-9_-]{1,64}$/.test(agent) && forAgent(pattern, agent) === name ? agent : undefined;
}
