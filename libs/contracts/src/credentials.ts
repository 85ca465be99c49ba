/** How a connection's secret joins a request. */
export type ConnectionAuth =
  | { scheme: 'bearer'; secret: string }
  /** With no `username`, the secret is `user:password`. */
  | { scheme: 'basic'; secret: string; username?: string }
  | { scheme: 'header'; secret: string; name: string; prefix?: string }
  | { scheme: 'query'; secret: string; name: string };
