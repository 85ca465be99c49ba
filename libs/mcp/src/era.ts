import { isJsonObject, type Json } from '#libs/json';
import { decodeHeader, type RequestHeaders } from './headers.js';
import { type Message, RpcError } from './message.js';

/** Legacy revisions open with `initialize`. In modern ones each request describes itself. */
export type Era = 'legacy' | 'modern';

const FIRST_MODERN_VERSION = '2026-07-28';
const LAST_LEGACY_VERSION = '2025-11-25';
export const MODERN_VERSIONS = [FIRST_MODERN_VERSION];
export const LEGACY_VERSIONS = [LAST_LEGACY_VERSION, '2025-06-18', '2025-03-26', '2024-11-05'];

export const VERSION = 'io.modelcontextprotocol/protocolVersion';
export const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';

/** The client's own version if we speak it, or else our newest that has a handshake. */
export function negotiate(requested: Json | undefined): string {
  return LEGACY_VERSIONS.find((version) => version === requested) ?? LAST_LEGACY_VERSION;
}

/** Tells a message's era, and holds it to that era's rules. */
export function checkEra(message: Message, headers: RequestHeaders): Era {
  if (hasModernHeader(headers) || message.meta[VERSION] !== undefined) {
    checkModern(message, headers);
    return 'modern';
  }
  if (message.method !== 'initialize') checkLegacy(headers);
  return 'legacy';
}

export function hasModernHeader(headers: RequestHeaders): boolean {
  const version = headers['mcp-protocol-version']?.toString();
  return version !== undefined && /^\d/.test(version) && version >= FIRST_MODERN_VERSION;
}

export function checkLegacy(headers: RequestHeaders): void {
  const version = headers['mcp-protocol-version']?.toString();
  if (version === undefined || LEGACY_VERSIONS.includes(version)) return;
  const supported = [...MODERN_VERSIONS, ...LEGACY_VERSIONS].join(', ');
  throw new RpcError(400, 'invalid_request', `MCP-Protocol-Version must be one of ${supported}.`);
}

function checkModern({ id, method, params, meta }: Message, headers: RequestHeaders): void {
  // A notification need not describe itself, but what it does say must agree.
  const isRequest = id !== undefined;
  const requested = meta[VERSION] ?? (isRequest ? undefined : headers['mcp-protocol-version']);
  if (typeof requested !== 'string') throw lacking(`a string "${VERSION}"`);
  if (isRequest && !isJsonObject(meta[CAPABILITIES])) throw lacking(`an object "${CAPABILITIES}"`);

  // Proxies route on these headers, so they must say what the body does.
  const mirror = (
    name: string,
    value: string,
    decode = (header: string): string | undefined => header,
  ): void => {
    const header = headers[name.toLowerCase()]?.toString();
    if (header === undefined ? !isRequest : decode(header) === value) return;
    const fault = header === undefined ? 'is missing' : 'does not match the body';
    throw new RpcError(400, 'header_mismatch', `The ${name} header ${fault}.`);
  };
  mirror('MCP-Protocol-Version', requested);
  if (!MODERN_VERSIONS.includes(requested)) {
    throw new RpcError(400, 'unsupported_version', 'Unsupported protocol version.', {
      supported: MODERN_VERSIONS,
      requested,
    });
  }
  mirror('Mcp-Method', method);
  if (method === 'tools/call' && typeof params.name === 'string')
    mirror('Mcp-Name', params.name, decodeHeader);
}

function lacking(member: string): RpcError {
  return new RpcError(
    400,
    'invalid_params',
    `From ${FIRST_MODERN_VERSION} on, "params._meta" needs ${member}.`,
  );
}
