import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Seen, Vendor } from './vendor.js';

interface Asked {
  KeyId: string;
  EncryptionContext: Record<string, string>;
  Plaintext?: string;
  CiphertextBlob?: string;
}

/** AWS KMS on loopback: Encrypt and Decrypt, over its own JSON protocol. */
export class MockKms {
  static readonly KEY = 'arn:aws:kms:eu-west-1:111122223333:key/11111111-1111-4111-8111-111111111111';

  readonly calls: (Asked & { action: string; accessKeyId: string })[] = [];
  /** While it is set, every call gets this error. */
  failure?: { status: number; type: string };
  private readonly blobs = new Map<string, Asked>();

  private constructor(private readonly server: Vendor) {
    server.respond = (request, response) => {
      const [status, body] = this.answer(request);
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.1' }).end(JSON.stringify(body));
    };
  }

  static async start(): Promise<MockKms> {
    return new MockKms(await Vendor.start());
  }

  /** Points a service here, with dummy keys. */
  settingsFor(accessKeyId: string): Record<string, string> {
    return {
      COUNTERFOIL_VAULT_KMS_KEY: MockKms.KEY,
      AWS_ENDPOINT_URL_KMS: this.server.url,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: 'dummy',
    };
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  private answer({ headers, body }: Seen): [number, object] {
    const asked = JSON.parse(body) as Asked;
    const action = String(headers['x-amz-target']).replace('TrentService.', '');
    const accessKeyId = /Credential=(\w+)/.exec(headers.authorization ?? '')?.[1] ?? '';
    this.calls.push({ ...asked, action, accessKeyId });
    if (this.failure) return [this.failure.status, { __type: this.failure.type }];
    if (action === 'Encrypt') {
      const CiphertextBlob = randomBytes(48).toString('base64');
      this.blobs.set(CiphertextBlob, asked);
      return [200, { KeyId: asked.KeyId, CiphertextBlob }];
    }
    const sealed = this.blobs.get(asked.CiphertextBlob ?? '');
    if (!sealed || !isDeepStrictEqual(sealed.EncryptionContext, asked.EncryptionContext))
      return [400, { __type: 'InvalidCiphertextException' }];
    if (sealed.KeyId !== asked.KeyId) return [400, { __type: 'IncorrectKeyException' }];
    return [200, { KeyId: sealed.KeyId, Plaintext: sealed.Plaintext }];
  }
}
