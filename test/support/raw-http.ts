import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';

/** A request with exactly these headers and this path, which `fetch` would add to or tidy. */
export async function rawRequest(url, { method = 'POST', path, headers = {}, body }) {
  const given = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
  const sent = request(url, { method, path, headers: given, agent: false }).end(body);
  const [response] = await once(sent, 'response');
  const content = await text(response);
  const isJson = content !== '' && response.headers['content-type']?.startsWith('application/json');
  return {
    status: response.statusCode,
    headers: response.headers,
    text: content,
    body: isJson ? JSON.parse(content) : undefined,
  };
}

/** Writes `start` and no more. `answer` is all that the server says before it hangs up. */
export function stall(url, start) {
  const { hostname, port } = new URL(url);
  const socket = connect(port, hostname);
  socket.write(start);
  return { socket, answer: text(socket).catch((error) => error.code) };
}
