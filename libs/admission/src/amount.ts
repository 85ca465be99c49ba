import { ExactNumber, type Json } from '#libs/json';

// Running totals are whole ten-thousandths, which Lua's doubles hold exactly up to this many.
const PLACES = 4;
export const AMOUNT_MAX = 900_000_000_000;
export const ONE = 10 ** PLACES;
const BEYOND_ANY_LIMIT = AMOUNT_MAX * ONE + 1;

/** A number or decimal text in ten-thousandths, rounded up. Nothing for a negative one, or any other value. */
export function scaledAmountOf(value: Json): number | undefined {
  const isNumeral = typeof value === 'number' || typeof value === 'string' || value instanceof ExactNumber;
  const match = isNumeral && /^(\d{1,400})(?:\.(\d{1,400}))?(?:e([+-]?\d{1,3}))?$/i.exec(String(value));
  if (!match) return undefined;
  const [, whole = '', fraction = '', exponent = '0'] = match;
  const shift = PLACES + Number(exponent) - fraction.length;
  const divisor = 10n ** BigInt(Math.max(-shift, 0));
  const scaled = (BigInt(whole + fraction) * 10n ** BigInt(Math.max(shift, 0)) + divisor - 1n) / divisor;
  return scaled < BEYOND_ANY_LIMIT ? Number(scaled) : BEYOND_ANY_LIMIT;
}

export function formatAmount(scaled: number): string {
  const digits = String(scaled).padStart(PLACES + 1, '0');
  return `${digits.slice(0, -PLACES)}.${digits.slice(-PLACES)}`.replace(/\.?0*$/, '');
}
