import type { Connection, NangoRef, Tool } from '#libs/contracts';
import type { BrokeredDraft } from '../schema/brokered.js';
import type { Place } from '../yaml/place.js';
import { specTools } from './open-api.js';
import type { Written } from './target.js';

/** Only Nango knows the vendor's host. With this one, an operation on any other is skipped. */
const VENDOR = 'https://vendor.invalid';

const STEERS_NANGO =
  /^(connection-id|provider-config-key|base-url-override|retries|retry-on|decompress|forward-headers-on-redirect|nango-.*)$/i;

/** The tools of the vendor's own OpenAPI document, to be sent through Nango's proxy. */
export function nangoTools(
  connection: Connection,
  { basePath, requestId }: NangoRef,
  written: Written,
  draft: BrokeredDraft,
): Tool[] | undefined {
  const { place } = written;
  checkHeaders(place);
  if (draft.drift_check)
    place.keyOf('drift_check').problem('is for a lock file; Nango\'s tools come from "spec"');
  if (place.at('request_id').value === undefined)
    place
      .at('request_id')
      .problem(
        "is missing; give the vendor's header and a path to probe, such as { header: x-request-id, probe: /me }, or none",
      );
  else if (requestId && /^(content-|date$|etag$)/.test(requestId.header))
    place.at('request_id', 'header').problem('Nango sends this header itself, so it would show nothing');

  const tools = specTools(connection, written, draft, VENDOR + basePath);
  const unsure = tools?.filter(({ operation }) => !/^(json|form)$/.test(operation?.body?.encoding ?? 'json'));
  if (unsure?.[0])
    place
      .at('spec')
      .warn(
        `Nango parses each body and writes it again, which may alter one that is not JSON or a form, as in ${unsure[0].id}`,
      );
  return tools;
}

function checkHeaders(connection: Place): void {
  const fixed = connection.at('headers');
  for (const header of [
    ...fixed.keys.map((key) => fixed.keyOf(key)),
    ...connection.at('allow_headers').texts,
  ])
    if (typeof header.value === 'string' && STEERS_NANGO.test(header.value))
      header.problem(
        'this header steers Nango, and only the gateway sets it; the account is the one in "broker_ref"',
      );
}
