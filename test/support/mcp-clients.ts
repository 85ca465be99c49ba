import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

/** The official clients, behind one way to connect and to call. */
export const OFFICIAL_CLIENTS = [
  { label: 'SDK 1', SdkClient: Client1, Transport: Transport1, options: {} },
  { label: 'SDK 2, legacy', SdkClient: Client, Transport: StreamableHTTPClientTransport, options: {} },
  {
    label: 'SDK 2, modern',
    SdkClient: Client,
    Transport: StreamableHTTPClientTransport,
    options: { versionNegotiation: { mode: 'auto' } },
  },
].map(({ label, SdkClient, Transport, options }) => ({
  label,
  async connect(url: string, key: string, more = {}) {
    const client = new SdkClient({ name: 'test', version: '1' }, { ...options, ...more });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new Transport(new URL('/mcp', url), { requestInit }));
    const faults = [];
    client.onerror = (error) => faults.push(error);
    const call = (name, args = {}, how = {}) =>
      SdkClient === Client1
        ? client.callTool({ name, arguments: args }, undefined, how)
        : client.callTool({ name, arguments: args }, how);
    return { client, call, faults };
  },
}));
