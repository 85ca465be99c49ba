import { formatProblem, type Problem } from '#libs/contracts';
import { withHints } from './hints.js';

const LISTED_MAX = 200;

/** What is wrong with a folder. Any problem stops an apply; a warning does not. */
export class Report {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];

  /** `texts` are the files that the findings are about. */
  constructor(private readonly texts: Partial<Record<string, string>> = {}) {}

  /** Each finding once, in the order of its file. */
  listed(): { problems: Problem[]; warnings: Problem[] } {
    const told = (found: Problem[]): Problem[] => withHints(listed(found), (file) => this.texts[file]);
    return { problems: told(this.problems), warnings: told(this.warnings) };
  }
}

function listed(found: Problem[]): Problem[] {
  const files = [...new Set(found.map(({ file }) => file))];
  const all = [...new Map(found.map((each) => [formatProblem(each), each])).values()].sort(
    (a, b) =>
      files.indexOf(a.file) - files.indexOf(b.file) ||
      (a.line ?? 0) - (b.line ?? 0) ||
      (a.column ?? 0) - (b.column ?? 0),
  );
  const next = all[LISTED_MAX];
  if (!next) return all;
  return [
    ...all.slice(0, LISTED_MAX),
    { ...next, message: `${all.length - LISTED_MAX} more are not listed` },
  ];
}
