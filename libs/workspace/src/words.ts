import leven from 'leven';

/** Whether a key is safe to repeat. A slip such as `secret:abc123` makes a key out of a credential. */
export function isWord(key: string): boolean {
  return /^[\w./ -]{1,64}$/.test(key) && !looksLikeCredential(key);
}

export function looksLikeCredential(text: string): boolean {
  const runs = text.match(/[A-Za-z0-9]{20,}/g) ?? [];
  return /^(sk|rk|cf)[_-](live|test|proj|ant)[_-]/.test(text) || runs.some((run) => /\d.*\d/.test(run));
}

/** A hint to end a message with, or nothing where no known word is near. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const fold = (text: string): string => text.toLowerCase().replace(/[_ -]/g, '');
  const folded = fold(word);
  let best: string | undefined;
  let bound = Math.min(3, Math.ceil(folded.length / 3)) + 1;
  for (const each of known) {
    const distance = leven(folded, fold(each), { maxDistance: bound });
    if (distance < bound) [best, bound] = [each, distance];
  }
  return best === undefined ? '' : `; did you mean "${best}"?`;
}
