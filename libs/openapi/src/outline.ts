import { type Event, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml5';
import { quote } from './document.js';

/** A fault in the text of a document. */
export class Malformed extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export const DEPTH_MAX = 128;
const ALIASED_LENGTH_MAX = 16 * 1024 * 1024;
/** Down to an operation's members. Further down, vendors repeat keys in examples, and the last one wins. */
const OUTLINE_DEPTH = 4;

interface Key {
  offset: number;
  keys?: Map<string, Key>;
}

/** A value, measured as if its aliases were written out. */
interface Measured {
  length: number;
  depth: number;
  isOpen: boolean;
}

interface Collection extends Measured {
  members: number;
  keys?: Map<string, Key>;
  lastKey?: Key;
}

/** Finds where the outer keys stand, and refuses what would make the document endless or ambiguous. */
export function outlineOf(events: Event[], source: string): (keys: string[]) => number {
  const top: Key = { offset: 0 };
  const open: Collection[] = [];
  const anchors = new Map<string, Measured>();
  let aliasedLength = 0;
  let hasRoot = false;

  const add = ({ length, depth }: Measured): void => {
    const parent = open.at(-1);
    if (!parent) return;
    parent.members++;
    parent.length += length;
    parent.depth = Math.max(parent.depth, depth + 1);
  };
  const checkDepth = (offset: number, depth: number): void => {
    if (open.length + depth > DEPTH_MAX)
      throw new Malformed(offset, `nested more than ${DEPTH_MAX} levels deep`);
  };

  for (const event of events) {
    const parent = open.at(-1);
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      if (!parent) continue;
      open.pop();
      parent.isOpen = false;
      add(parent);
      continue;
    }

    const anchor = source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const offset = event.anchorStart - 1;
      const target = anchors.get(anchor);
      if (!target) throw new Malformed(offset, `the alias ${quote(anchor)} has no anchor before it`);
      if (target.isOpen)
        throw new Malformed(offset, `the alias ${quote(anchor)} is inside its own anchor; use $ref`);
      aliasedLength += target.length;
      if (aliasedLength > ALIASED_LENGTH_MAX)
        throw new Malformed(
          offset,
          `aliases repeat more than ${ALIASED_LENGTH_MAX / 1024 / 1024} MiB of text`,
        );
      checkDepth(offset, target.depth);
      add(target);
    } else if (event.type === EVENT_ID.SCALAR) {
      if (parent?.keys && parent.members % 2 === 0) parent.lastKey = noteKey(parent.keys, event, source);
      const scalar = { length: event.valueEnd - event.valueStart + 2, depth: 0, isOpen: false };
      if (anchor) anchors.set(anchor, scalar);
      add(scalar);
    } else {
      if (!parent && hasRoot) throw new Malformed(event.start, 'a second YAML document starts here');
      hasRoot = true;
      checkDepth(event.start, 1);
      const collection: Collection = { length: 2, depth: 1, isOpen: true, members: 0 };
      const owner = parent ? parent.lastKey : top;
      if (owner && event.type === EVENT_ID.MAPPING && open.length < OUTLINE_DEPTH)
        owner.keys = collection.keys = new Map();
      if (anchor) anchors.set(anchor, collection);
      open.push(collection);
    }
  }

  return (keys) => keys.reduce((key, name) => key.keys?.get(name) ?? { offset: key.offset }, top).offset;
}

function noteKey(keys: Map<string, Key>, event: ScalarEvent, source: string): Key {
  const name = getScalarValue(source, event);
  const key = { offset: Math.max(0, event.valueStart - (event.style === SCALAR_STYLE.PLAIN ? 0 : 1)) };
  if (keys.has(name) && name !== '<<')
    throw new Malformed(key.offset, `the key ${quote(name)} is given twice`);
  keys.set(name, key);
  return key;
}
