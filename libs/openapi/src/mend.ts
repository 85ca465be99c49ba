import type { BodyEncoding } from '#libs/contracts';

/** What the connection could say so that an operation is imported. */
export interface Mend {
  name?: string;
  bodyEncoding?: BodyEncoding;
  /** An origin for `hosts`. */
  host?: string;
  /** Names for `allow_headers`. */
  allowHeaders?: string[];
}

const SUGGESTED_LENGTH_MAX = 48;

/** The lines to put under the connection. `key` names the operation in `tools`. */
export function overlayFor(key: string, { name, bodyEncoding, host, allowHeaders }: Mend): string {
  const settings = [name && `name: ${name}`, bodyEncoding && `body_encoding: ${bodyEncoding}`].filter(
    Boolean,
  );
  const lines = [
    settings.length > 0 && `tools: { ${scalar(key)}: { ${settings.join(', ')} } }`,
    host && `hosts: [${scalar(host.replace(/^https:\/\//, ''))}]`,
    allowHeaders && `allow_headers: [${allowHeaders.map(scalar).join(', ')}]`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** `GET /vans/{id}` gives `getVansId`. */
export function suggestedName(method: string, path: string, isTaken: (name: string) => boolean): string {
  const words = path.match(/[a-z\d]+/gi) ?? ['root'];
  const tail = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
  const stem = (method.toLowerCase() + tail).slice(0, SUGGESTED_LENGTH_MAX);
  let name = stem;
  for (let suffix = 2; isTaken(name); suffix++) name = `${stem}${suffix}`;
  return name;
}

function scalar(text: string): string {
  return /^(?!(true|false|null)$)[a-z][\w./-]*$/i.test(text) ? text : JSON.stringify(text);
}
