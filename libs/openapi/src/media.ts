export const FORM = 'application/x-www-form-urlencoded';

/** The type and subtype, without parameters. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, '').trim().toLowerCase();
}

export function isJson(mediaType: string): boolean {
  return /^[\w.-]+\/([\w.+-]+\+)?json$/.test(essenceOf(mediaType));
}

/** Whether it can stand in a header over UTF-8 text. */
export function isSendable(mediaType: string): boolean {
  return /^[ -~]+$/.test(mediaType) && !/charset=(?!"?utf-?8)/i.test(mediaType);
}
