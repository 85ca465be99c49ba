// The console runs this in the browser, so it imports nothing.

const SERVER_NAME = 'counterfoil';

export interface ClientSetup {
  client: string;
  /** Each is pasted by itself. `where` says into what. */
  snippets: { where: string; text: string }[];
}

/** The gateway at `url`, as the configuration files of MCP clients name a server. */
export function mcpServerOf(url: string, key: string) {
  return { type: 'http', url: `${url}/mcp`, headers: { Authorization: `Bearer ${key}` } };
}

export function claudeCodeLine(url: string, key: string): string {
  const address = shellWord(`${url}/mcp`);
  return `claude mcp add --transport http ${SERVER_NAME} ${address} --header "Authorization: Bearer ${key}"`;
}

/** What to paste into each client, for it to call the gateway at `url` with `key`. */
export function setupsOf(url: string, key: string): ClientSetup[] {
  const { type, ...server } = mcpServerOf(url, key);
  return [
    {
      client: 'Claude Code',
      snippets: [
        { where: 'For tools, run this in your project', text: claudeCodeLine(url, key) },
        {
          where: 'For models too, start it like this',
          text: `ANTHROPIC_BASE_URL=${shellWord(url)} ANTHROPIC_AUTH_TOKEN=${key} claude`,
        },
      ],
    },
    // The person's own files, since a project's are committed.
    {
      client: 'Cursor',
      snippets: [
        { where: 'Add this to ~/.cursor/mcp.json', text: json({ mcpServers: { [SERVER_NAME]: server } }) },
      ],
    },
    {
      client: 'VS Code',
      snippets: [
        {
          where: 'Run “MCP: Open User Configuration”, and add this',
          text: json({ servers: { [SERVER_NAME]: { type, ...server } } }),
        },
      ],
    },
    modelSdk('OpenAI', { npm: 'openai', pypi: 'openai' }, `${url}/v1`, key),
    modelSdk('Anthropic', { npm: '@anthropic-ai/sdk', pypi: 'anthropic' }, url, key),
    {
      client: 'MCP SDK',
      snippets: [
        {
          where: 'TypeScript',
          text: `import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const client = new Client({ name: "my-agent", version: "1.0.0" });
await client.connect(
  new StreamableHTTPClientTransport(new URL(${json(server.url)}), {
    requestInit: { headers: { Authorization: ${json(server.headers.Authorization)} } },
  }),
);`,
        },
      ],
    },
  ];
}

function modelSdk(
  maker: string,
  { npm, pypi }: Record<'npm' | 'pypi', string>,
  baseUrl: string,
  key: string,
): ClientSetup {
  return {
    client: `${maker} SDK`,
    snippets: [
      {
        where: 'TypeScript',
        text: `import ${maker} from "${npm}";

const client = new ${maker}({
  baseURL: ${json(baseUrl)},
  apiKey: ${json(key)},
});`,
      },
      {
        where: 'Python',
        text: `from ${pypi} import ${maker}

client = ${maker}(
    base_url=${json(baseUrl)},
    api_key=${json(key)},
)`,
      },
    ],
  };
}

function json(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

function shellWord(text: string): string {
  return /^[\w./:%-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
