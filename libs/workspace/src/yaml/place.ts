import type { Problem } from '#libs/contracts';
import { isJsonObject, type Json } from '#libs/json';
import type { Report } from '../report.js';
import { isWord } from '../words.js';
import type { Spot } from './values.js';

export interface YamlSource {
  report: Report;
  spots: WeakMap<object, Map<string, Spot>>;
  positionOf: (offset: number) => Required<Omit<Problem, 'message'>>;
}

/**
 * A path in a YAML file, at which to report: `place.at('auth', 'name').problem('…')`.
 * A path that the file lacks is reported at the nearest key that it has.
 */
export class Place {
  constructor(
    private readonly source: YamlSource,
    readonly value: Json | undefined,
    private readonly spot: Spot,
    private readonly label = '',
  ) {}

  at(...path: PropertyKey[]): Place {
    return path.reduce<Place>((place, key) => place.member(String(key)), this);
  }

  /** Points at the key of a member, for a mistake in the key itself. */
  keyOf(key: string): Place {
    const offset = this.member(key).spot.key;
    return new Place(this.source, key, { key: offset, value: offset }, this.label);
  }

  get keys(): string[] {
    return isJsonObject(this.value) ? Object.keys(this.value) : [];
  }

  /** The items of a list that are text. Any other is a misfit, and is reported as one. */
  get texts(): (Place & { value: string })[] {
    const items = Array.isArray(this.value) ? this.value.map((_, index) => this.at(index)) : [];
    return items.filter((item): item is Place & { value: string } => typeof item.value === 'string');
  }

  get position(): ReturnType<YamlSource['positionOf']> {
    return this.source.positionOf(this.spot.value);
  }

  problem(cause: string): void {
    this.source.report.problems.push(this.finding(cause));
  }

  warn(cause: string): void {
    this.source.report.warnings.push(this.finding(cause));
  }

  private finding(cause: string): Problem {
    return { ...this.position, message: this.label ? `${this.label}: ${cause}` : cause };
  }

  private member(key: string): Place {
    const { source, value } = this;
    const step = Array.isArray(value) ? `[${key}]` : `${this.label && '.'}${isWord(key) ? key : '…'}`;
    const spot = typeof value === 'object' && value ? source.spots.get(value)?.get(key) : undefined;
    return spot
      ? new Place(source, (value as Record<string, Json>)[key], spot, this.label + step)
      : new Place(source, undefined, { key: this.spot.key, value: this.spot.key }, this.label + step);
  }
}
