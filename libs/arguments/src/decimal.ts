import type { ExactNumber } from '#libs/json';

export type Numeric = number | ExactNumber;

/** `units` times ten to the `exponent`. `units` has no trailing zero, so each number has one form. */
interface Decimal {
  units: bigint;
  exponent: number;
}

/** A double stands for the digits that it prints as: a schema's `0.01` is one hundredth. */
export function decimalOf(number: Numeric): Decimal {
  const [mantissa = '', power = '0'] = String(number).split(/e/i);
  const [whole = '', fraction = ''] = mantissa.split('.');
  const digits = whole + fraction;
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  if (digits[end - 1] === '-' || end === 0) return { units: 0n, exponent: 0 };
  return { units: BigInt(digits.slice(0, end)), exponent: Number(power) + whole.length - end };
}

/** Below zero, zero or above zero, as `a` is to `b`. */
export function compare(a: Numeric, b: number): number {
  if (typeof a === 'number') return a - b;
  const [left, right] = aligned(a, b);
  return Number(left - right);
}

export function isMultiple(number: Numeric, step: number): boolean {
  const [units, stepUnits] = aligned(number, step);
  return stepUnits !== 0n && units % stepUnits === 0n;
}

function aligned(a: Numeric, b: Numeric): [bigint, bigint] {
  const [left, right] = [decimalOf(a), decimalOf(b)];
  const least = Math.min(left.exponent, right.exponent);
  const scaled = ({ units, exponent }: Decimal): bigint => units * 10n ** BigInt(exponent - least);
  return [scaled(left), scaled(right)];
}
