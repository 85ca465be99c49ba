import {
  type Conditions,
  type Connection,
  type Effect,
  msOf,
  type Reading,
  type Tool,
} from '#libs/contracts';
import { unsatisfiable, VARIABLES } from '#libs/effects';
import { checkExpression } from './expressions.js';
import { EffectSection } from './schema/effect.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

const READS_BACK = 'readback.status < 300';

/** Adds the effect written at `place`, if there is one. `siblings` are all the tools of the connection. */
export function withEffect(tool: Tool, place: Place, connection: Connection, siblings: Tool[]): Tool {
  const written = EffectSection.safeParse(place.value).data;
  if (!written) return tool;
  const { readback, lookup, webhook, deadline = '10m' } = written;
  const readingOf = (key: string, { tool: name, args = '{}' }: { tool: string; args?: string }): Reading => ({
    tool: readToolOf(place.at(key, 'tool'), name, connection, siblings),
    args,
  });
  const effect: Effect = {
    ...conditionsOf(written),
    attestedWhen:
      written.attested_when ?? (readback && connection.tier === 'federated' ? READS_BACK : undefined),
    readback: readback && readingOf('readback', readback),
    lookup: lookup && { ...readingOf('lookup', lookup), foundWhen: lookup.found_when },
    webhook: webhook && {
      ...conditionsOf(webhook),
      match: webhook.match,
      windowMs: msOf(webhook.window ?? '7d'),
    },
    deadlineMs: msOf(deadline),
  };
  checkExpressions(place, tool, effect);
  if (effect.attestedWhen !== undefined && connection.tier === 'federated' && !connection.auth)
    place.at('attested_when').problem(`connection ${connection.name} has no "auth", so nobody would attest`);
  if (webhook && !connection.webhook)
    place
      .at('webhook')
      .problem(`connection ${connection.name} needs a "webhook" that says how events are signed`);
  for (const { path, cause } of unsatisfiable(effect, connection.tier, connection.trustedWorker?.mayVerify))
    place.at(...path).problem(cause);
  return { ...tool, effect };
}

function conditionsOf(written: { verified_when?: string; contradicted_when?: string }): Conditions {
  return { verifiedWhen: written.verified_when, contradictedWhen: written.contradicted_when };
}

function checkExpressions(place: Place, tool: Tool, { readback, webhook }: Effect): void {
  const { args, receipt, response, event, lookup } = VARIABLES;
  const answered = [args, receipt, response];
  for (const key of ['verified_when', 'contradicted_when']) {
    checkExpression(place.at(key), readback ? [...answered, VARIABLES.readback] : answered, [tool]);
    checkExpression(place.at('webhook', key), [...answered, event], [tool]);
  }
  checkExpression(place.at('attested_when'), readback ? [...answered, VARIABLES.readback] : answered, [tool]);
  checkExpression(place.at('readback', 'args'), answered, [tool]);
  checkExpression(place.at('lookup', 'args'), [args, receipt], [tool]);
  checkExpression(place.at('lookup', 'found_when'), [args, receipt, lookup], [tool]);
  for (const index of webhook?.match.keys() ?? []) {
    checkExpression(place.at('webhook', 'match', index, 'call'), answered, [tool]);
    checkExpression(place.at('webhook', 'match', index, 'event'), [event], []);
  }
}

function readToolOf(place: Place, name: string, { name: connection }: Connection, siblings: Tool[]): string {
  const found =
    siblings.find(({ id }) => id === `${connection}.${name}`) ?? siblings.find(({ id }) => id === name);
  if (!found) {
    const names = siblings.map(({ id }) => id.slice(connection.length + 1));
    place.problem(
      `must be a tool of connection ${connection}, which has no "${name}"${didYouMean(name, names)}`,
    );
  } else if (!found.readOnly) {
    place.problem(
      `${found.id} is not a read; only a GET, a HEAD or a tool with "read_only: true" may be repeated`,
    );
  }
  return found?.id ?? name;
}
