import { parse } from 'lossless-json';
import type { JSON_DEPTH_MAX } from '#libs/contracts';
import { ExactNumber, type Json } from './value.js';

// The trusted workers' SDK loads this file, so it takes only the constant's type, which keeps the two equal.
const DEPTH_MAX: typeof JSON_DEPTH_MAX = 64;

export class JsonError extends Error {}

/** Parses JSON, keeping every number's digits. A key given twice with different values is an error. */
export function parseJson(text: string, depthMax: number = DEPTH_MAX): Json {
  if (isDeeperThan(text, depthMax)) throw new JsonError(`nested more than ${depthMax} levels deep`);
  try {
    return parse(text, null, parseNumber) as Json;
  } catch (error) {
    throw new JsonError((error as Error).message.slice(0, 200).toWellFormed());
  }
}

function parseNumber(text: string): number | ExactNumber {
  const number = Number(text);
  const exact = String(number) === text && Math.abs(number) <= Number.MAX_SAFE_INTEGER;
  return exact ? number : new ExactNumber(text);
}

// Runs before the parser, which recurses.
function isDeeperThan(text: string, depthMax: number): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (inString) {
      if (char === '\\') at++;
      else if (char === '"') inString = false;
    } else if (char === '"') inString = true;
    else if (char === '}' || char === ']') depth--;
    else if ((char === '{' || char === '[') && ++depth > depthMax) return true;
  }
  return false;
}
