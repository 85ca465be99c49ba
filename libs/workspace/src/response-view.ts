import { outlineOf } from '#libs/authz';
import { celPaths } from '#libs/cel';
import type { Connection, Effect, Path, Tool } from '#libs/contracts';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

/** Adds the `response` written at `place`, if there is one. `siblings` have their effects. */
export function withResponseView(tool: Tool, place: Place, connection: Connection, siblings: Tool[]): Tool {
  const pathsAt = (key: 'keep' | 'redact'): Path[] =>
    place.at(key).texts.map((line) => {
      const path = pathOf(line.value);
      if (path.includes('') || path.lastIndexOf('**') > (key === 'redact' && path.length > 1 ? 0 : -1))
        line.problem(
          'expected names joined by dots, or "*" for any name; only "redact" may begin with "**."',
        );
      else checkAgainstOutput(line, path, tool, connection);
      return path;
    });
  const [keep, redact] = [pathsAt('keep'), pathsAt('redact')];
  if (keep.length + redact.length === 0) return tool;

  const judges = siblings.filter(({ id, effect }) =>
    [id, effect?.readback?.tool, effect?.lookup?.tool].includes(tool.id),
  );
  // By name alone, since an expression may reach a field through a variable of its own.
  const words = judges.flatMap(({ effect }) => expressionsOf(effect)).join(' ');
  const isNamed = (path: Path): boolean => hasWord(words, path.findLast((step) => step !== '*') ?? '');
  const read = expressionsOf(tool.effect)
    .flatMap(celPaths)
    .flatMap(([variable, part = 'body', ...path]) =>
      variable === 'response' && part === 'body' ? [path] : [],
    );
  const judged = { keep: read, drop: redact.filter((path) => !isNamed(path)) };
  return { ...tool, response: { ...(keep.length > 0 && { keep }), redact, judged } };
}

/** `data[].id` and `data[*].id` are other ways to write `data.id`, and `\.` is a dot inside a name. */
function pathOf(written: string): Path {
  const plain = written.replace(/\[\*?\]/g, '').replace(/^\$?\./, '');
  return plain.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.'));
}

function hasWord(text: string, word: string): boolean {
  const pieces = word === '' ? [] : text.split(word);
  return pieces.slice(1).some((after, at) => !/^\w/.test(after) && !/\w$/.test(pieces[at] ?? ''));
}

function expressionsOf(effect: Effect | undefined): string[] {
  const { readback, lookup, webhook } = effect ?? {};
  return [
    ...[effect, webhook].flatMap((each) => [each?.verifiedWhen, each?.contradictedWhen]),
    ...(webhook?.match.map(({ call }) => call) ?? []),
    readback?.args,
    lookup?.foundWhen,
  ].filter((each) => each !== undefined);
}

// A misspelt `redact` would hide nothing. But documents omit fields, so only a near miss is taken for a slip.
function checkAgainstOutput(line: Place, path: Path, tool: Tool, { outputDefinitions }: Connection): void {
  const root = { $defs: outputDefinitions };
  let schemas: unknown[] = Object.values(tool.outputSchemas ?? {});
  for (const [at, step] of path.entries()) {
    const { items } = outlineOf({ anyOf: schemas }, root);
    const { properties, listsProperties, others } = outlineOf({ anyOf: [...schemas, ...items] }, root);
    if (properties.has(step)) schemas = [properties.get(step)];
    else {
      if (step.includes('*') || !listsProperties || others.length > 0) return;
      const cause = `the spec gives ${path.slice(0, at).join('.') || 'the answer'} no field "${step}"`;
      const hint = didYouMean(step, properties.keys());
      return hint ? line.problem(cause + hint) : line.warn(cause);
    }
  }
}
