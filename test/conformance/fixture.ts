// The tools that the official suite calls by name.
import { setTimeout as sleep } from 'node:timers/promises';

const text = (value) => ({ type: 'text', text: value });
const IMAGE = {
  type: 'image',
  mimeType: 'image/png',
  data: Buffer.from('\x89PNG\r\n\x1a\n', 'latin1').toString('base64'),
};
const AUDIO = {
  type: 'audio',
  mimeType: 'audio/wav',
  data: Buffer.from('RIFF\0\0\0\0WAVE').toString('base64'),
};
const RESOURCE = {
  type: 'resource',
  resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' },
};
const DONE = { content: [text('Done.')] };

/** It uses each keyword that the suite expects to find in the list. */
const RICH_SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { town: { type: 'string' } } } },
  properties: { to: { $ref: '#/$defs/address' }, locker: { type: 'string' }, code: { type: 'string' } },
  allOf: [{ anyOf: [{ required: ['to'] }, { required: ['locker'] }] }],
  if: { required: ['locker'] },
  then: { required: ['code'] },
  else: { required: ['to'] },
  additionalProperties: false,
};

/** The one tool that is only ever listed. */
export const NEVER_CALLED = 'json_schema_2020_12_tool';

export function fixtureTools(changeList: () => Promise<unknown>) {
  const tools = {
    test_simple_text: () => DONE,
    test_image_content: () => ({ content: [IMAGE] }),
    test_audio_content: () => ({ content: [AUDIO] }),
    test_embedded_resource: () => ({ content: [RESOURCE] }),
    test_multiple_content_types: () => ({ content: [text('Both follow.'), IMAGE, RESOURCE] }),
    test_error_handling: () => ({ content: [text('This always fails.')], isError: true }),
    test_reconnection: () => DONE,
    test_streaming_elicitation({ send }) {
      send({
        id: 'ask',
        method: 'elicitation/create',
        params: { message: 'Who?', requestedSchema: { type: 'object', properties: {} } },
      });
      return DONE;
    },
    test_logging_tool({ send }) {
      send({ method: 'notifications/message', params: { level: 'info', data: 'unasked for' } });
      return DONE;
    },
    test_missing_capability() {
      throw {
        code: -32021,
        message: 'This needs sampling.',
        data: { requiredCapabilities: { sampling: {} } },
      };
    },
    async test_tool_with_progress({ progress }) {
      for (const percent of [0, 50, 100]) await sleep(50, progress(percent, 100));
      return DONE;
    },
    test_trigger_tool_change: () => changeList().then(() => DONE),
  };
  const region = { type: 'string', 'x-mcp-header': 'Region' };
  return [
    ...Object.entries(tools).map(([name, run]) => ({ name, run })),
    { name: 'test_header_argument', inputSchema: { type: 'object', properties: { region } } },
    { name: NEVER_CALLED, inputSchema: RICH_SCHEMA },
  ].map((tool) => ({ ...tool, description: `The fixture's ${tool.name}.` }));
}
