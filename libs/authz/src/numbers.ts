import { scaledInteger } from '#libs/json';

const DECIMAL_PLACES = 4;
const LONG_LIMIT = 2n ** 63n;

/** A JSON number as a Cedar `Long`, if it is one exactly. Cedar takes it as a double, so 2^53 is the bound. */
export function toLong(text: string): number | undefined {
  const long = Number(scaledInteger(text, 0));
  return Number.isSafeInteger(long) ? long : undefined;
}

/** A JSON number as the text of a Cedar `decimal`, if it is one exactly. */
export function toDecimal(text: string): string | undefined {
  const units = scaledInteger(text, DECIMAL_PLACES);
  if (units === undefined || units < -LONG_LIMIT || units >= LONG_LIMIT) return undefined;
  const digits = String(units < 0n ? -units : units).padStart(DECIMAL_PLACES + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -DECIMAL_PLACES)}.${digits.slice(-DECIMAL_PLACES)}`;
}
