import { Document, visit } from 'yaml';
import type { Access, SecurityScheme } from '#libs/openapi';
import {
  addressLinesOf,
  type Connector,
  ConnectorFault,
  groupOf,
  secretPrefixOf,
  type Wish,
} from './connector.js';

/** A connection to any API, as far as its document says how to reach it. The starter policy permits reads only. */
export function connectorFromSpec({ server, schemes }: Access, wish: Wish): Connector {
  const { name, spec, baseUrl = server } = wish;
  if (Object.keys(wish.settings).length > 0) throw new ConnectorFault('Only a pack takes --set.');
  if (baseUrl === undefined)
    throw new ConnectorFault('The document gives no full address of a server. Give --base-url URL.');
  const auth = schemes.map((scheme) => authOf(scheme, secretPrefixOf(name))).find(Boolean);
  const rest = new Document({ spec, auth });
  visit(rest, { Map: (key, node) => void (node.flow = key === 'value') });
  return {
    connection: `target: open_api\n${addressLinesOf(baseUrl, wish.allowPrivate)}\n${rest.toString({ lineWidth: 0 })}`,
    files: {
      [`policies/${name}.cedar`]: [
        '// Reads only. Permit each write by name, once you have decided who may make it.',
        `@id("${name}-reads")`,
        `permit (principal in Group::"${groupOf(name)}", action in Action::"call_tool", resource in Connection::"${name}")`,
        'when { resource.read_only };\n',
      ].join('\n'),
    },
    notes: [
      ...(wish.baseUrl === undefined ? [`The secret goes to ${baseUrl}, as the document says. Check that.`] : []),
      ...(auth ? [] : ['The document names no credential that the gateway can send. Add "auth" if the API needs one.']),
      ...(auth && schemes[0]?.type === 'oauth2'
        ? ['The API uses OAuth. The secret is taken as a fixed access token; "scheme: oauth2" would refresh it.']
        : []),
    ],
  };
}

function authOf(scheme: SecurityScheme, prefix: string): object | undefined {
  const { type, name } = scheme;
  if (type === 'basic') return { scheme: 'basic', secret: `${prefix}_CREDENTIALS` };
  if (type === 'bearer' || type === 'oauth2') return { scheme: 'bearer', secret: `${prefix}_TOKEN` };
  if (name && (type === 'header' || type === 'query')) return { scheme: type, name, secret: `${prefix}_API_KEY` };
  return undefined;
}
