import type { Plan } from '#libs/admin';
import { counted } from './output.js';

/** With room to spare in a comment on GitHub, which takes 65,536 characters. */
const DIFF_LENGTH_MAX = 50_000;
const MARKS = { added: '+', removed: '-', changed: '!' };

/** A plan as text that reads well as a `diff` block of Markdown. What cannot be undone comes first, and is never cut. */
export function describePlan(plan: Plan, { sealed, prune }: { sealed: string[]; prune?: boolean }): string {
  const { workspace, running, changed, differences, leftovers } = plan;
  const from = running?.revision ? ` (revision ${running.revision})` : '';
  const lines = [
    running
      ? `Workspace ${workspace} would ${changed ? 'change from' : 'stay at'} version ${running.version}${from}.`
      : `Workspace ${workspace} would be created.`,
    ...(prune ? leftovers.keys.map(({ id, agent }) => `- would revoke ${id} of agent ${agent}`) : []),
    ...(prune ? leftovers.secrets.map((name) => `- would delete secret ${name}`) : []),
    ...sealed.map((name) => `! would seal secret ${name}`),
  ];
  let room = DIFF_LENGTH_MAX;
  const fitting = differences
    .map(({ name, kind, diff }) => {
      const heading = name.replaceAll('\n', ' ');
      return diff ? `\n@@ ${heading}: ${kind} @@\n${diff}` : `${MARKS[kind]} ${heading}`;
    })
    .filter((text) => (room -= text.length + 1) >= 0);
  const left = differences.length - fitting.length;
  if (left > 0) fitting.push(`\n… and ${counted(left, 'more difference')}, which --json lists.`);
  return [...lines, ...fitting].join('\n');
}
