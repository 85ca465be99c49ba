import type { z } from 'zod';
import type { People, Tables } from '#libs/admin';
import type { AccessTokens, IssuerKeys } from '#libs/auth';
import { ConsoleUrl, Name } from '#libs/contracts';
import { type ServiceContext, setting } from '#libs/runtime';
import { BrowserCookies, IssuerSignIn, Sessions } from '#libs/sessions';
import { type Database, SessionTable } from '#libs/sql';

const HOUR_MS = 60 * 60_000;

export const SESSION_SETTINGS = {
  COUNTERFOIL_CONSOLE_URL: ConsoleUrl.optional(),
  COUNTERFOIL_CONSOLE_SESSION_MS: setting.whole(8 * HOUR_MS, 1000, 7 * 24 * HOUR_MS),
  COUNTERFOIL_DEFAULT_WORKSPACE: Name.optional(),
};

type Settings = z.infer<z.ZodObject<typeof SESSION_SETTINGS>> & {
  COUNTERFOIL_ADMIN_TOKEN: string[];
  COUNTERFOIL_SERVICE_SECRET: string;
};

export interface SessionDeps {
  sessions: Sessions;
  issuerSignIn: IssuerSignIn;
  cookies: BrowserCookies;
  consoleUrl?: string;
  defaultWorkspace?: string;
}

interface Parts {
  database: Database;
  tables: Tables;
  people: People;
  accessTokens: AccessTokens;
  issuerKeys: IssuerKeys;
}

export function sessionDeps(parts: Parts, { settings, log }: ServiceContext<Settings>): SessionDeps {
  const serviceSecret = settings.COUNTERFOIL_SERVICE_SECRET;
  const sessions = new Sessions({
    table: new SessionTable(parts.database),
    tokens: parts.tables.tokens,
    people: parts.people,
    adminTokens: settings.COUNTERFOIL_ADMIN_TOKEN,
    lifetimeMs: settings.COUNTERFOIL_CONSOLE_SESSION_MS,
    now: Date.now,
  });
  return {
    sessions,
    issuerSignIn: new IssuerSignIn({ ...parts, sessions, serviceSecret, log }),
    cookies: new BrowserCookies(serviceSecret),
    consoleUrl: settings.COUNTERFOIL_CONSOLE_URL,
    defaultWorkspace: settings.COUNTERFOIL_DEFAULT_WORKSPACE,
  };
}
