import { Name } from '#libs/contracts';
import { compileConnection } from '../connections.js';
import { OpenApiConnection } from '../schema/connection.js';
import { Selection } from '../selection.js';
import { compileTools, noSpec } from '../tools.js';
import { draftOf } from '../yaml/shape.js';
import type { CompileTarget } from './target.js';

export const compileOpenApi: CompileTarget = ({ name, place, specs }) => {
  const draft = draftOf(place, OpenApiConnection);
  const connection = compileConnection(name, place, draft);
  const selection = new Selection(place);
  const options = { connection, allowHeaders: draft.allow_headers, overlayOf: selection.overlayOf };
  const spec = draft.spec === undefined ? noSpec(place) : specs.load(place.at('spec'), draft.spec, options);
  if (spec?.outputDefinitions) connection.outputDefinitions = spec.outputDefinitions;
  const usable = spec && Name.safeParse(name).success;
  return { connection, tools: usable ? compileTools(connection, place, spec, selection) : undefined };
};
