import { celEnv, celFunc, CelScalar, isCelUint } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { matchesGlob } from './glob.js';
import { COUNT } from './work.js';

const { BOOL, DOUBLE, INT, STRING, UINT } = CelScalar;

type Numeric = number | bigint;

const ORDERS: Record<string, (left: Numeric, right: Numeric) => boolean> = {
  '_<_': (left, right) => left < right,
  '_<=_': (left, right) => left <= right,
  '_>_': (left, right) => left > right,
  '_>=_': (left, right) => left >= right,
};

// The library rounds an integer to a double before it compares the two.
const exactOrders = Object.entries(ORDERS).flatMap(([name, holds]) =>
  [INT, UINT].flatMap((type) => [
    celFunc(name, [type, DOUBLE], BOOL, (left, right) => holds(isCelUint(left) ? left.value : left, right)),
    celFunc(name, [DOUBLE, type], BOOL, (left, right) => holds(left, isCelUint(right) ? right.value : right)),
  ]),
);

// Only this one: others of its kind, such as `replace`, can grow text without bound.
const lowerAscii = strings.filter(({ name }) => name === 'lowerAscii');

export const env = celEnv({
  funcs: [celFunc('glob', [STRING, STRING], BOOL, matchesGlob), COUNT, ...exactOrders, ...lowerAscii],
});
