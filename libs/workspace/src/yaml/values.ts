import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { JSON_DEPTH_MAX } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#libs/json';
import { isWord } from '../words.js';

const VALUES_MAX = 200_000;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Where one member of a mapping or list is written, as offsets into the text. */
export interface Spot {
  key: number;
  value: number;
}

export interface Fault {
  offset: number;
  message: string;
}

class Unreadable extends Error {
  constructor(readonly fault: Fault) {
    super(fault.message);
  }
}

/** Turns YAML nodes into JSON with exact numbers, and remembers where each member came from. */
export class ValueReader {
  readonly spots = new WeakMap<object, Map<string, Spot>>();
  readonly faults: Fault[] = [];
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly anchored = new Set<ParsedNode>();
  private readonly targets = new Map<Alias, ParsedNode>();
  private count = 0;

  /** Gives `undefined` where a fault leaves nothing to go on with. */
  read(root: ParsedNode): Json | undefined {
    try {
      return this.valueOf(root, 0);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.faults.push(error.fault);
      return undefined;
    }
  }

  private valueOf(node: ParsedNode | null, depth: number): Json {
    if (!node) return null;
    const [offset] = node.range;
    if (++this.count > VALUES_MAX)
      throw new Unreadable({ offset, message: `more than ${VALUES_MAX} values, with aliases expanded` });
    if (depth > JSON_DEPTH_MAX)
      throw new Unreadable({ offset, message: `nested more than ${JSON_DEPTH_MAX} levels deep` });
    if (isAlias(node)) return this.valueOf(this.targetOf(node), depth);
    // An alias means the last anchor written before it, so an expansion must not set an anchor again.
    if (node.anchor && !this.anchored.has(node)) {
      this.anchored.add(node);
      this.anchors.set(node.anchor, node);
    }
    if (isScalar(node)) return this.scalarOf(node);
    if (isMap(node)) return this.mappingOf(node, depth + 1);
    const list = node.items.map((item) => this.valueOf(item, depth + 1));
    const spots = node.items.map(({ range: [at] }, index) => [`${index}`, { key: at, value: at }] as const);
    this.spots.set(list, new Map(spots));
    return list;
  }

  private targetOf(alias: Alias.Parsed): ParsedNode {
    const target = this.targets.get(alias) ?? this.anchors.get(alias.source);
    if (!target) {
      const message = 'no anchor above has this name; put text that starts with "*" in quotes';
      throw new Unreadable({ offset: alias.range[0], message });
    }
    this.targets.set(alias, target);
    return target;
  }

  private scalarOf({ value, source, range }: Scalar.Parsed): Json {
    if (typeof value !== 'number') return value as Json;
    if (JSON_NUMBER.test(source)) return parseJson(source);
    const message = 'write a number in plain decimal with no leading zero, or put text in quotes';
    this.faults.push({ offset: range[0], message });
    return source;
  }

  private mappingOf(node: YAMLMap.Parsed, depth: number): JsonObject {
    const mapping: JsonObject = {};
    const spots = new Map<string, Spot>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const { value: key, type, range } = pair.key as Scalar.Parsed & { value: string };
      const fault = (message: string): number => this.faults.push({ offset: range[0], message });
      const value = this.valueOf(pair.value, depth);
      if (written.has(key)) fault(`duplicate key${isWord(key) ? ` "${key}"` : ''}; keep one of the two`);
      else if (key === '__proto__') fault('"__proto__" cannot be used as a key');
      else if (key === '<<' && type === 'PLAIN') {
        const bases = [value].flat();
        if (bases.every(isJsonObject)) bases.forEach((base) => this.merge(base, mapping, spots));
        else fault('"<<" takes a mapping, or a list of mappings');
      } else {
        mapping[key] = value;
        // A block of lines is best pointed at by its key.
        const inline = value !== null && isScalar(pair.value);
        spots.set(key, { key: range[0], value: inline && pair.value ? pair.value.range[0] : range[0] });
      }
      written.add(key);
    }
    this.spots.set(mapping, spots);
    return mapping;
  }

  private merge(base: JsonObject, mapping: JsonObject, spots: Map<string, Spot>): void {
    for (const [key, spot] of this.spots.get(base) ?? []) {
      if (spots.has(key)) continue;
      mapping[key] = base[key] ?? null;
      spots.set(key, spot);
    }
  }
}
