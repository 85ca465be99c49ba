import { createParser } from 'eventsource-parser';

const MODERN = '2026-07-28';

/** Sends one request to `/mcp`. `messages` fills as the answer comes, whether in JSON or in events. */
export function exchange(url: string, key: string, { method = 'POST', session, message, headers = {} }) {
  const hangingUp = new AbortController();
  const messages = [];
  const response = fetch(`${url}/mcp`, {
    method,
    signal: hangingUp.signal,
    headers: {
      authorization: `Bearer ${key}`,
      accept: 'application/json, text/event-stream',
      ...(message && { 'content-type': 'application/json' }),
      ...(session && { 'mcp-session-id': session }),
      ...headers,
    },
    body: message && JSON.stringify({ jsonrpc: '2.0', ...message }),
  });
  const ended = response.then(async ({ status, headers, body }) => {
    const isStream = headers.get('content-type') === 'text/event-stream';
    const parser = createParser({ onEvent: ({ data }) => messages.push(JSON.parse(data)) });
    let text = '';
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += chunk;
      if (isStream) parser.feed(chunk);
    }
    if (text && !isStream) messages.push(JSON.parse(text));
    return { status, headers, text, messages, ...messages.at(-1) };
  });
  // A test that hangs up does not wait for the end.
  ended.catch(() => undefined);
  return { response, messages, ended, hangUp: () => hangingUp.abort() };
}

/** The same request in the words of 2026. */
export function modern({ message: { id, method, params = {} } }) {
  const _meta = {
    ...params._meta,
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return {
    message: { id, method, params: { ...params, _meta } },
    headers: {
      'mcp-protocol-version': MODERN,
      'mcp-method': method,
      ...(params.name && { 'mcp-name': params.name }),
    },
  };
}
