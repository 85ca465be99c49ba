const EDITS_MAX = 3;

/** A sentence, with its leading space, that offers the known name nearest to `name`. Empty if none is near. */
export function suggestion(name: string, known: Iterable<string>): string {
  let nearest: string | undefined;
  let fewest = Math.min(EDITS_MAX, Math.ceil(name.length / 2)) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) >= fewest) continue;
    const edits = editsBetween(name.toLowerCase(), candidate.toLowerCase());
    if (edits < fewest) [nearest, fewest] = [candidate, edits];
  }
  return nearest === undefined ? '' : ` Did you mean \`${nearest}\`?`;
}

function editsBetween(from: string, to: string): number {
  let row = Array.from({ length: to.length }, (_, at) => at + 1);
  for (let done = 0; done < from.length; done++) {
    let diagonal = done;
    let left = done + 1;
    row = row.map((above, at) => {
      left = Math.min(above + 1, left + 1, diagonal + (from[done] === to[at] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? from.length;
}
