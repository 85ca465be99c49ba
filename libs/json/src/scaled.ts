const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;
const TEXT_LENGTH_MAX = 100;

/** The text of a JSON number times 10 to the power of `places`, if that is whole and not absurdly long. */
export function scaledInteger(text: string, places: number): bigint | undefined {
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
