export const FORM = 'application/x-www-form-urlencoded';
export const MULTIPART = 'multipart/form-data';
export const BYTES = 'application/octet-stream';

/** The type and subtype, without parameters. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, '').trim().toLowerCase();
}

export function isJson(mediaType: string): boolean {
  return /^[\w.-]+\/([\w.+-]+\+)?json$|^application\/x-amz-json-[\d.]+$/.test(essenceOf(mediaType));
}

/** Whether it is written in characters, whatever they spell. */
export function isTextual(mediaType: string): boolean {
  return /^text\/|[/+-](xml|yaml|ndjson|jsonl|jsonlines|json-seq|json|graphql|sql|sdp|jwt|javascript|urlencoded)$/.test(
    essenceOf(mediaType),
  );
}

/** Whether it can stand in a header over UTF-8 text. */
export function isSendable(mediaType: string): boolean {
  return /^[ -~]+$/.test(mediaType) && !/charset=(?!"?utf-?8)/i.test(mediaType);
}

/** Whether it names one type, where a range such as `image/*` names many. */
export function isConcrete(mediaType: string): boolean {
  return /^[\w.+-]+\/[\w.+-]+(; ?[\w-]+=[\w.+-]+)*$/.test(mediaType);
}

export function isInRange(mediaType: string, range: string): boolean {
  const [essence, [start = '', ...rest]] = [essenceOf(mediaType), essenceOf(range).split('*')];
  return rest.length === 0
    ? essence === start
    : essence.startsWith(start) && essence.endsWith(rest.at(-1) ?? '');
}

/** The type that bytes are sent as when the caller names none. Undefined where only the caller can know. */
export function defaultTypeOf(ranges: string[]): string | undefined {
  if (ranges.length === 0 || ranges.some((range) => isInRange(BYTES, range))) return BYTES;
  return ranges.find(isConcrete);
}
