import { request } from 'node:http';
import { Vendor } from '#libs/testkit';

/**
 * The suite can send no key, and calls tools by fixed names. This loopback proxy adds the key, and puts the
 * connection's prefix on and off the fixture's names. It changes nothing else, `Host` and `Origin` included.
 */
export async function startShim(
  gatewayUrl: string,
  key: string,
  prefix: string,
  names: string[],
): Promise<Vendor> {
  const listedAs = (name) => (names.includes(name) ? prefix + name : name);
  const shim = await Vendor.start();
  shim.respond = ({ method, url, headers, body }, response) => {
    const sent = body.replace(/(?<="name":")\w+(?=")/g, listedAs);
    const upstream = request(new URL(url, gatewayUrl), {
      method,
      agent: false,
      headers: {
        ...headers,
        authorization: `Bearer ${key}`,
        ...(headers['mcp-name'] && { 'mcp-name': listedAs(headers['mcp-name']) }),
        ...(headers['content-length'] && { 'content-length': Buffer.byteLength(sent) }),
      },
    });
    response.once('close', () => upstream.destroy());
    upstream.on('error', () => response.destroy());
    upstream.once('response', async (answer) => {
      const isList = body.includes('"tools/list"') && answer.statusCode === 200;
      if (!isList) return void answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      const listed = Buffer.concat(await answer.toArray())
        .toString()
        .replaceAll(`"name":"${prefix}`, '"name":"');
      response.writeHead(200, { ...answer.headers, 'content-length': Buffer.byteLength(listed) }).end(listed);
    });
    upstream.end(sent);
  };
  return shim;
}
