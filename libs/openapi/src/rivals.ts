import { unescape } from 'node:querystring';
import type { HttpOperation } from '#libs/contracts';
import { Unusable } from './document.js';
import type { Entry } from './entries.js';
import { templateOf } from './template.js';

// A vendor routes `/gists/starred` to its own operation, not to `/gists/{id}`. A shape is a path in lower case with
// a mark for each parameter. The marks sort before any text, so a more particular shape sorts later.
const SEGMENTS = '\u0001';
const WITHIN_SEGMENT = '\u0002';

/** Gives the shapes of the more particular operations that a value in an operation's path could reach. */
export function rivalFinder(entries: Entry[]): (operation: HttpOperation) => string[] {
  const shapes = entries.flatMap(({ method, path }) => {
    try {
      return `${method} ${shapeOf(path, [])}`;
    } catch (error) {
      if (error instanceof Unusable) return [];
      throw error;
    }
  });
  const sorted = [...new Set(shapes)].sort();
  const places = new Map(sorted.map((shape, at) => [shape, at]));

  return ({ method, path, parameters }) => {
    const spanning = parameters.filter((each) => each.in === 'path' && each.reserved).map(({ name }) => name);
    const own = shapeOf(path, spanning);
    const [start = '', ...rest] = piecesOf(own);
    const rivals: string[] = [];
    if (rest.length === 0) return rivals;
    const first = (places.get(`${method} ${shapeOf(path, [])}`) ?? Infinity) + 1;
    for (let at = first; sorted[at]?.startsWith(`${method} ${start}`); at++) {
      const other = sorted[at]?.slice(method.length + 1) ?? '';
      if (mayOverlap(own, other)) rivals.push(other);
    }
    return rivals;
  };
}

/** Whether an encoded path has one of the shapes, as a lax router would read it. */
export function reachesRival(path: string, rivals: string[]): boolean {
  const segments = path.split('/').map((segment) => unescape(segment).toLowerCase().replaceAll('/', '%2f'));
  return rivals.some((shape) => {
    const read = segments.at(-1) === '' && !shape.endsWith('/') ? segments.slice(0, -1) : segments;
    if (shape.includes(SEGMENTS)) return fits(read.join('/'), shape);
    const wanted = shape.split('/');
    return wanted.length === read.length && wanted.every((each, at) => fits(read[at] ?? '', each));
  });
}

function shapeOf(path: string, alsoSpanning: string[]): string {
  const { segments, spanning } = templateOf(path);
  const markOf = (name: string): string =>
    spanning.includes(name) || alsoSpanning.includes(name) ? SEGMENTS : WITHIN_SEGMENT;
  return segments
    .map((parts) => parts.map((part, at) => (at % 2 ? markOf(part) : unescape(part).toLowerCase())).join(''))
    .join('/');
}

function piecesOf(shape: string): string[] {
  return shape.replaceAll(SEGMENTS, WITHIN_SEGMENT).split(WITHIN_SEGMENT);
}

function mayOverlap(own: string, other: string): boolean {
  // With no more text than our own, it is no more particular.
  if (own.includes(SEGMENTS)) {
    const [ours, theirs] = [piecesOf(own), piecesOf(other)];
    const [end = '', otherEnd = ''] = [ours.at(-1), theirs.at(-1)];
    const endsAlike = end.endsWith(otherEnd) || otherEnd.endsWith(end);
    return endsAlike && theirs.join('').length > ours.join('').length;
  }
  const [segments, others] = [own.split('/'), other.split('/')];
  const meets = (segment: string, at: number): boolean => {
    const facing = others[at] ?? '';
    if (piecesOf(facing).length === 1) return fits(facing, segment);
    return piecesOf(segment).length > 1 || fits(segment, facing);
  };
  return segments.length === others.length && segments.every(meets);
}

// Not a regular expression, which would backtrack over a long value.
function fits(text: string, shape: string): boolean {
  const [first = '', ...pieces] = piecesOf(shape);
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at + 1);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at < text.length - last.length;
}
