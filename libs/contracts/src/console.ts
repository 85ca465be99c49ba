import { z } from 'zod';

export const CONSOLE_PATH = '/console';

/** The setting that says where people reach the console. It gives the origin. */
export const ConsoleUrl = z
  .string()
  .refine(
    (url) => /^https?:\/\/[\w.:[\]-]+(\/(console\/?)?)?$/.test(url) && URL.canParse(url),
    'must be the address of control as a browser reaches it, such as https://admin.example.com',
  )
  .transform((url) => new URL(url).origin);

/** A page to go to after signing in. A browser resolves it to a page of the console, whatever it holds. */
export const ConsolePage = z
  .string()
  .max(1000)
  .refine(
    (path) =>
      /^\/console\/[!-~]*$/.test(path) && new URL(path, 'https://host').pathname.startsWith('/console/'),
    'must be a path that begins with /console/',
  );

export function approvalPageOf(consoleUrl: string, workspace: string, id: string): string {
  return `${consoleUrl}${CONSOLE_PATH}/${workspace}/approvals/${id}`;
}
