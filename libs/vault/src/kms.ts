import type { KMS } from '@aws-sdk/client-kms';
import { z } from 'zod';
import { NotReady } from '#libs/contracts';
import { KeyRefused, type SecretAddress, type WrappingKey } from './keys.js';

const optional = z.string().optional();
const endpoint = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional();

export const AwsSettings = z.object({
  AWS_REGION: optional,
  AWS_DEFAULT_REGION: optional,
  AWS_ENDPOINT_URL: endpoint,
  AWS_ENDPOINT_URL_KMS: endpoint,
  AWS_ACCESS_KEY_ID: optional,
  AWS_SECRET_ACCESS_KEY: optional,
  AWS_SESSION_TOKEN: optional,
});
type AwsSettings = z.infer<typeof AwsSettings>;

const KMS_TIMEOUT_MS = 4000;

const NOT_THIS_RECORD = 'does not open this record: it was sealed for another key, workspace or name';
const BAD_CREDENTIALS = "cannot be used: AWS does not accept this service's credentials";

/** The errors that no waiting will mend. Any other is an outage. */
const REFUSALS = new Map([
  ['InvalidCiphertextException', NOT_THIS_RECORD],
  ['IncorrectKeyException', NOT_THIS_RECORD],
  ['NotFoundException', 'does not exist in AWS KMS'],
  ['DisabledException', 'is disabled in AWS KMS'],
  ['KMSInvalidStateException', 'is not in a usable state in AWS KMS'],
  ['InvalidKeyUsageException', 'is not a symmetric encryption key'],
  ['AccessDeniedException', "is closed to this service's AWS identity"],
  ['UnrecognizedClientException', BAD_CREDENTIALS],
  ['InvalidSignatureException', BAD_CREDENTIALS],
]);

/** KMS cannot answer. Unlike Redis's outage, this one can be reported on the call's receipt. */
export class KeyOutage extends NotReady {}

/** One key in AWS KMS. */
export class KmsKey implements WrappingKey {
  readonly provider = 'aws_kms';
  #client?: Promise<KMS>;

  constructor(
    readonly id: string,
    private readonly settings: AwsSettings,
  ) {}

  wrap(dataKey: Uint8Array, address: SecretAddress): Promise<Uint8Array> {
    return this.ask(address, async (kms, common, options) => {
      return (await kms.encrypt({ ...common, Plaintext: dataKey }, options)).CiphertextBlob;
    });
  }

  /** The encryption context binds the workspace and the name, for key policies and CloudTrail too. */
  protected async ask(
    { workspace, name }: SecretAddress,
    command: (
      kms: KMS,
      common: { KeyId: string; EncryptionContext: Record<string, string> },
      options: { abortSignal: AbortSignal },
    ) => Promise<Uint8Array | undefined>,
  ): Promise<Uint8Array> {
    const kms = await (this.#client ??= this.connect());
    const EncryptionContext = { 'counterfoil:workspace': workspace, 'counterfoil:name': name };
    const options = { abortSignal: AbortSignal.timeout(KMS_TIMEOUT_MS) };
    const bytes = await command(kms, { KeyId: this.id, EncryptionContext }, options).catch(
      (error: unknown) => {
        const { name: kind, code } = error as NodeJS.ErrnoException;
        const refusal = REFUSALS.get(kind);
        throw refusal ? new KeyRefused(refusal) : new KeyOutage(`AWS KMS cannot answer (${code ?? kind})`);
      },
    );
    if (!bytes) throw new KeyOutage('AWS KMS gave an empty answer');
    return bytes;
  }

  private async connect(): Promise<KMS> {
    // The SDK is large, and most installations never need it.
    const { KMS } = await import('@aws-sdk/client-kms');
    const { settings } = this;
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = settings;
    return new KMS({
      region: regionOf(this.id, settings),
      endpoint: settings.AWS_ENDPOINT_URL_KMS ?? settings.AWS_ENDPOINT_URL,
      // Without these, the SDK looks for the role of the pod, task or instance.
      ...(accessKeyId &&
        secretAccessKey && {
          credentials: { accessKeyId, secretAccessKey, sessionToken: settings.AWS_SESSION_TOKEN },
        }),
      defaultsMode: 'standard',
      maxAttempts: 2,
    });
  }
}

export function regionOf(keyId: string, settings: AwsSettings): string | undefined {
  return keyId.startsWith('arn:')
    ? keyId.split(':')[3]
    : (settings.AWS_REGION ?? settings.AWS_DEFAULT_REGION);
}
