import { z } from 'zod';
import type { Bounds } from './model-request.js';

const MILLION = 1_000_000n;
const MICRO_USD_MAX = BigInt(Number.MAX_SAFE_INTEGER);

const tokens = z.int().nonnegative();

/** Counts that do not overlap, in either dialect: `input` leaves out cache reads and writes. */
export const TokenUsage = z.object({
  input: tokens,
  cacheRead: tokens,
  cacheWrite: tokens,
  /** Written to the longer-lived cache, which has its own price. Not part of `cacheWrite`. */
  cacheWriteLong: tokens,
  /** Reasoning included. */
  output: tokens,
});
export type TokenUsage = z.infer<typeof TokenUsage>;

export const NO_TOKENS: Readonly<TokenUsage> = {
  input: 0,
  cacheRead: 0,
  cacheWrite: 0,
  cacheWriteLong: 0,
  output: 0,
};
const KINDS = Object.keys(NO_TOKENS) as (keyof TokenUsage)[];

/** Whole micro-USD for a million tokens of each kind. */
export type Price = Record<keyof TokenUsage, number>;

/** An amount in USD, as its decimal text or as the number that prints as that text. */
export type Usd = number | string;

/** USD for a million tokens, as a workspace file gives it. */
export interface ListPrice {
  input: Usd;
  output?: Usd;
  cache_read?: Usd;
  cache_write?: Usd;
  cache_write_long?: Usd;
}

/** Reads decimal digits with no floating point. Throws `RangeError` rather than round. */
export function microUsdOf(usd: Usd): number {
  const match = /^(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(?:e([+-]?\d{1,3}))?$/i.exec(String(usd));
  if (!match) throw new RangeError('must be an amount in USD that is not negative, such as 2.5');
  const [, whole = '', fraction = '', exponent = '0'] = match;
  const shift = 6 + Number(exponent) - fraction.length;
  const scaled = BigInt(whole + fraction) * 10n ** BigInt(Math.max(shift, 0));
  const divisor = 10n ** BigInt(Math.max(-shift, 0));
  if (scaled % divisor !== 0n) throw new RangeError('must have at most six decimal places');
  if (scaled / divisor > MICRO_USD_MAX) throw new RangeError('must be at most 9,007,199,254 USD');
  return Number(scaled / divisor);
}

/** The exact amount, with two to six decimal places: `1830` is `0.00183`. */
export function formatUsd(microUsd: number): string {
  const digits = String(Math.abs(microUsd)).padStart(7, '0');
  return `${microUsd < 0 ? '-' : ''}${digits.slice(0, -6)}.${digits.slice(-6).replace(/0{1,4}$/, '')}`;
}

/** A rate that is left out is never free: it is the input rate, or for long writes the write rate. */
export function priceOf(list: ListPrice): Price {
  return {
    input: microUsdOf(list.input),
    cacheRead: microUsdOf(list.cache_read ?? list.input),
    cacheWrite: microUsdOf(list.cache_write ?? list.input),
    cacheWriteLong: microUsdOf(list.cache_write_long ?? list.cache_write ?? list.input),
    output: microUsdOf(list.output ?? list.input),
  };
}

/** Micro-USD, summed exactly and rounded half up once. */
export function costOf(usage: TokenUsage, price: Price): number {
  let exact = 0n;
  for (const kind of KINDS) exact += BigInt(usage[kind]) * BigInt(price[kind]);
  return saturated((exact + MILLION / 2n) / MILLION);
}

/** Micro-USD that no usage within the bounds can exceed, however the provider's cache splits the input. */
export function worstCaseOf(bounds: Omit<Bounds, 'uncovered'>, price: Price): number {
  const dearest = Math.max(price.input, price.cacheRead, price.cacheWrite, price.cacheWriteLong);
  const usage = { ...NO_TOKENS, input: bounds.inputTokens, output: bounds.outputTokens };
  return saturated(BigInt(costOf(usage, { ...price, input: dearest })) + BigInt(bounds.feeMicroUsd));
}

export function totalTokensOf(usage: TokenUsage): number {
  return KINDS.reduce((total, kind) => total + usage[kind], 0);
}

function saturated(microUsd: bigint): number {
  return Number(microUsd > MICRO_USD_MAX ? MICRO_USD_MAX : microUsd);
}
