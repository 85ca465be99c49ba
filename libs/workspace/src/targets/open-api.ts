import { type Connection, Name, type Tool } from '#libs/contracts';
import { compileConnection } from '../connections.js';
import { type ConnectionDraft, OpenApiConnection } from '../schema/connection.js';
import { Selection } from '../selection.js';
import { compileTools, noSpec } from '../tools.js';
import { draftOf } from '../yaml/shape.js';
import type { CompileTarget, Written } from './target.js';

export const compileOpenApi: CompileTarget = (written) => {
  const { name, place } = written;
  const draft = draftOf(place, OpenApiConnection);
  const connection = compileConnection(name, place, draft);
  return { connection, tools: specTools(connection, written, draft) };
};

/** The tools of a connection's OpenAPI document, whose own server `baseUrl` stands for. */
export function specTools(
  connection: Connection,
  { name, place, specs }: Written,
  draft: Pick<ConnectionDraft, 'spec' | 'allow_headers'>,
  baseUrl = connection.baseUrl,
): Tool[] | undefined {
  const selection = new Selection(place);
  const options = {
    connection: { ...connection, baseUrl },
    allowHeaders: draft.allow_headers,
    overlayOf: selection.overlayOf,
  };
  const spec = draft.spec === undefined ? noSpec(place) : specs.load(place.at('spec'), draft.spec, options);
  if (spec?.outputDefinitions) connection.outputDefinitions = spec.outputDefinitions;
  const usable = spec && Name.safeParse(name).success;
  return usable ? compileTools(connection, place, spec, selection) : undefined;
}
