const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;
const TEXT_LENGTH_MAX = 100;
const DECIMAL_PLACES = 4;
const LONG_LIMIT = 2n ** 63n;

/** A JSON number as a Cedar `Long`, if it is one exactly. Cedar takes it as a double, so 2^53 is the bound. */
export function toLong(text: string): number | undefined {
  const long = Number(scaled(text, 0));
  return Number.isSafeInteger(long) ? long : undefined;
}

/** A JSON number as the text of a Cedar `decimal`, if it is one exactly. */
export function toDecimal(text: string): string | undefined {
  const units = scaled(text, DECIMAL_PLACES);
  if (units === undefined || units < -LONG_LIMIT || units >= LONG_LIMIT) return undefined;
  const digits = String(units < 0n ? -units : units).padStart(DECIMAL_PLACES + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -DECIMAL_PLACES)}.${digits.slice(-DECIMAL_PLACES)}`;
}

/** The number times 10 to the power of `places`, if that is whole. */
function scaled(text: string, places: number): bigint | undefined {
  const match = text.length <= TEXT_LENGTH_MAX ? NUMBER.exec(text) : null;
  if (!match) return undefined;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
  const digits = BigInt(sign + whole + fraction);
  if (digits === 0n) return 0n;
  const shift = Number(exponent) + places - fraction.length;
  if (Math.abs(shift) > 2 * TEXT_LENGTH_MAX) return undefined;
  const power = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * power;
  return digits % power === 0n ? digits / power : undefined;
}
