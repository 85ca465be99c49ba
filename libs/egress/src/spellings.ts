/** From `start` up to `end`. */
export type Span = [start: number, end: number];

/** A spelling this short also occurs by chance, so it counts only as a word of its own. */
export function isShort(spelling: string): boolean {
  return spelling.length < 8;
}

/** A way to write one character as several. */
interface Escaping {
  mark: string;
  pattern: RegExp;
  decode: (escape: string) => string;
}

const JSON_ESCAPING: Escaping = {
  mark: '\\',
  pattern: /\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g,
  decode: (escape) => JSON.parse(`"${escape}"`) as string,
};

const PERCENT_ESCAPING: Escaping = {
  mark: '%',
  pattern: /%[0-9a-fA-F]{2}/g,
  decode: (escape) => String.fromCharCode(parseInt(escape.slice(1), 16)),
};

/** Outermost first: JSON quoted in JSON, which holds a URL quoted in a URL. Any layer may be absent. */
const LAYERS = [JSON_ESCAPING, JSON_ESCAPING, PERCENT_ESCAPING, PERCENT_ESCAPING];

/** Every place where `text` holds one of `spellings`, escaped or not. Spans may overlap. */
export function findSpellings(text: string, spellings: string[], layers = LAYERS): Span[] {
  let spans = spellings.flatMap((spelling) => findLiteral(text, spelling));
  for (const [depth, layer] of layers.entries()) {
    if (layer === layers[depth - 1] || !text.includes(layer.mark)) continue;
    const decoded = text.replace(layer.pattern, layer.decode);
    if (decoded.length === text.length) continue;
    const inner = findSpellings(decoded, spellings, layers.slice(depth + 1));
    if (inner.length > 0) spans = spans.concat(beforeDecoding(text, layer, inner));
  }
  return spans;
}

function findLiteral(text: string, spelling: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(spelling); start !== -1; start = text.indexOf(spelling, start + 1)) {
    const end = start + spelling.length;
    if (!isShort(spelling) || !/\w/.test(text.charAt(start - 1) + text.charAt(end))) spans.push([start, end]);
  }
  return spans;
}

/** Carries spans of the decoded text back to `text`. */
function beforeDecoding(text: string, { pattern }: Escaping, spans: Span[]): Span[] {
  const origins = new Uint32Array(text.length + 1);
  let from = 0;
  let to = 0;
  for (const { index, 0: escape } of text.matchAll(pattern)) {
    while (from <= index) origins[to++] = from++;
    from = index + escape.length;
  }
  while (from <= text.length) origins[to++] = from++;
  return spans.map(([start, end]) => [origins[start], origins[end]] as Span);
}
