const WORD_LENGTH_MAX = 40;
const ROOT_LENGTH = 6;

const STOP_WORDS = new Set(
  `a about am an and any anyone are as at be been being but by can could d did do does for from had has have
  he her here him his how i if in into is it its just ll m me my of on or our please re s she should so some
  someone something t than that the their them then there these they this those to us ve was we were what when
  where which who why will with would you your much many more most still yet now right need want
  don let again also very`.split(/\s+/),
);

// Chinese and Japanese have no spaces, so each of their characters is a word.
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/gu;
const CAMEL_HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** The runs of letters and digits in `text`, without accents. */
export function runsOf(text: string): string[] {
  const plain = /^[\0-\x7f]*$/.test(text)
    ? text
    : text
        .normalize('NFKD')
        .replace(/[\u0300-\u036f]/g, '')
        .normalize('NFC')
        .replace(UNSPACED, ' $& ');
  return plain.match(/[\p{L}\p{N}\p{M}]+/gu)?.filter((run) => run.length <= WORD_LENGTH_MAX * 4) ?? [];
}

/** The words of `text` in lower case, with camelCase split. */
export function wordsOf(text: string): string[] {
  return runsOf(text).flatMap((run) => {
    const lower = run.toLowerCase();
    return lower === run ? run : run.split(CAMEL_HUMP).map((part) => part.toLowerCase());
  });
}

export function isSignificant(word: string): boolean {
  return word.length <= WORD_LENGTH_MAX && !STOP_WORDS.has(word);
}

/** Takes English endings off, so that the forms of a word meet. The result need not be a word. */
export function stemOf(word: string): string {
  if (word.length < 3) return word;
  let stem = word.replace(/(?<=..)ies$/, 'y').replace(/(?<=..)(?<![su]|si)s$/, '');
  const bare = /^(.*[aeiouy].*?)(?:ing|(?<!e)ed)$/.exec(stem)?.[1];
  if (bare !== undefined && bare.length >= 3) stem = bare.replace(/(?<=..)([bdgmnprt])\1$/, '$1');
  return stem
    .replace(/(?<=.{4}[st])ion$/, '')
    .replace(/(?<=...)e$/, '')
    .replace(/(?<=.{5})at$/, '')
    .replace(/(?<=..[^aeiou])y$/, 'i')
    .replace(/(?<=.{4})is$/, 'iz')
    .replace(/(?<=...e)ll$/, 'l');
}

/** What a long stem shares with its relatives, as "deploy" does with "deployment". */
export function rootOf(stem: string): string | undefined {
  return stem.length < ROOT_LENGTH ? undefined : stem.slice(0, ROOT_LENGTH);
}
