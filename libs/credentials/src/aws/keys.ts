import { z } from 'zod';

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const Part = z.string().regex(/^[!-~]+$/);
/** As `aws configure export-credentials` prints them. STS puts the same under `Credentials`. */
const Printed = z.object({ AccessKeyId: Part, SecretAccessKey: Part, SessionToken: Part.nullish() });

/** Reads `ID:SECRET[:SESSION_TOKEN]`, or the JSON of the AWS command line. */
export function awsKeysIn(secret: string, accessKeyId?: string): AwsKeys | undefined {
  const text = secret.trim();
  const keys = Printed.safeParse(text.startsWith('{') ? printedIn(text) : joinedIn(text, accessKeyId)).data;
  return (
    keys && {
      accessKeyId: keys.AccessKeyId,
      secretAccessKey: keys.SecretAccessKey,
      sessionToken: keys.SessionToken ?? undefined,
    }
  );
}

function joinedIn(text: string, accessKeyId: string | undefined): object | undefined {
  const parts = [...(accessKeyId === undefined ? [] : [accessKeyId]), ...text.split(':')];
  const [AccessKeyId, SecretAccessKey, SessionToken] = parts;
  return parts.length > 3 ? undefined : { AccessKeyId, SecretAccessKey, SessionToken };
}

function printedIn(text: string): unknown {
  try {
    const printed = JSON.parse(text) as { Credentials?: unknown };
    return printed.Credentials ?? printed;
  } catch {
    return undefined;
  }
}
