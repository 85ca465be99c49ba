import { GetObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { Vendor } from '#libs/testkit';
import { Plaintext } from '#libs/vault/unwrap';
import { awsCredential } from './credential.js';
import { awsKeysIn } from './keys.js';
import { signForAws } from './sign.js';

const KEYS = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY' };

async function signed(request, service, keys = KEYS, at = new Date('2015-08-30T12:36:00Z')) {
  const outgoing = { origin: 'https://example.amazonaws.com', method: 'GET', headers: {}, ...request };
  await signForAws(outgoing, { region: 'us-east-1', service }, keys, at);
  return { ...outgoing, signature: outgoing.headers.authorization.split('Signature=')[1] };
}

describe("AWS's published examples", () => {
  it.each([
    ['GET', '/', '5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31'],
    ['GET', '/example/..', '5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31'],
    ['POST', '/', '5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b'],
    [
      'GET',
      '/?Param2=value2&Param1=value1',
      'b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500',
    ],
  ])('%s %s', async (method, path, signature) => {
    expect(await signed({ method, path }, 'service')).toMatchObject({ path, signature });
  });

  it.each([
    ['/test.txt', { range: 'bytes=0-9' }, 'f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41'],
    ['/?lifecycle', {}, 'fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543'],
    ['/?max-keys=2&prefix=J', {}, '34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7'],
  ])('S3 GET %s', async (path, headers, signature) => {
    const keys = {
      accessKeyId: 'AKIAIOSFODNN7EXAMPLE',
      secretAccessKey: KEYS.secretAccessKey.replace('+', '/'),
    };
    const request = { origin: 'https://examplebucket.s3.amazonaws.com', path, headers };
    expect(await signed(request, 's3', keys, new Date('2013-05-24'))).toMatchObject({ path, signature });
  });
});

describe.each([undefined, 'session/token+1=='])(
  'the official clients, with session token %s',
  (sessionToken) => {
    const credentials = { ...KEYS, sessionToken };
    let vendor, s3, sqs;
    beforeAll(async () => {
      vendor = await Vendor.start();
      vendor.respond = (_, response) => response.end();
      const settings = { region: 'us-east-1', credentials: { ...credentials }, defaultsMode: 'standard' };
      s3 = new S3Client({ ...settings, endpoint: vendor.url, forcePathStyle: true });
      sqs = new SQSClient({
        ...settings,
        endpoint: `${vendor.url}/a%20b`,
        md5: false,
        useQueueUrlAsEndpoint: false,
      });
    });
    afterAll(() => Promise.all([s3.destroy(), sqs.destroy(), vendor.stop()]));

    /** Signs what the client has just sent over again, from a path that `respell` writes another way. */
    async function expectSameAsClient(service, respell = (path) => path) {
      const { method, url, body, headers } = vendor.seen.at(-1);
      const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(';');
      const given = Object.fromEntries(names.map((name) => [name, headers[name]]));
      const at = new Date(headers['x-amz-date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
      const request = { origin: vendor.url, method, path: respell(url), body: Buffer.from(body) };
      const forged = {
        'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
        'x-amz-security-token': 'x',
        'x-amz-date': '1',
      };
      const ours = await signed({ ...request, headers: { ...given, ...forged } }, service, credentials, at);
      expect(ours.path).toBe(url);
      expect(ours.headers).toEqual({ ...given, authorization: headers.authorization });
    }

    it.each(['a b+c/żółw (1)*!.txt', 'a//b/', '100%/x=y&z', "it's~"])('S3 key %s', async (Key) => {
      await s3.send(
        new PutObjectCommand({ Bucket: 'docs', Key, Body: 'żółw', Metadata: { note: 'two  gaps' } }),
      );
      await expectSameAsClient('s3', (url) => `/docs/${encodeURIComponent(Key)}?${url.split('?')[1]}`);
      await s3.send(new GetObjectCommand({ Bucket: 'docs', Key }));
      await expectSameAsClient('s3');
    });

    it('an S3 query', async () => {
      await s3.send(new ListObjectsV2Command({ Bucket: 'docs', Prefix: 'a b/(c)+é', Delimiter: '/' }));
      await expectSameAsClient('s3', (url) => url.replace('%28c%29%2B', '(c)+'));
    });

    it('SQS, under a path that is encoded twice', async () => {
      await sqs.send(new SendMessageCommand({ QueueUrl: `${vendor.url}/1/jobs`, MessageBody: 'żółw & co' }));
      expect(vendor.seen.at(-1).url).toMatch(/^\/a%20b/);
      await expectSameAsClient('sqs');
    });
  },
);

it('never turns an encoded slash into a dot segment', async () => {
  expect((await signed({ path: '/docs/..%2Fother' }, 's3')).path).toBe('/docs/..%2Fother');
});

it.each([
  ['ID:se/cret\n', undefined, undefined],
  ['ID:se/cret:to+ken=', undefined, 'to+ken='],
  ['se/cret', 'ID', undefined],
  ['se/cret:token', 'ID', 'token'],
  ['{"Version":1,"AccessKeyId":"ID","SecretAccessKey":"se/cret"}', undefined, undefined],
  ['{"Credentials":{"AccessKeyId":"ID","SecretAccessKey":"se/cret","SessionToken":"t"}}', undefined, 't'],
])('reads keys from %j', (secret, id, sessionToken) => {
  expect(awsKeysIn(secret, id)).toEqual({ accessKeyId: 'ID', secretAccessKey: 'se/cret', sessionToken });
});

it.each(['secret', 'ID:', 'a:b:c:d', 'ID:a\nb', '{', '{}'])('finds no keys in %j', (secret) => {
  expect(awsKeysIn(secret)).toBeUndefined();
});

it("scrubs the keys and the signature from S3's account of a bad signature", async () => {
  const auth = { scheme: 'aws_sigv4', secret: 'AWS', region: 'us-east-1', service: 's3' };
  const credential = awsCredential(auth, new Plaintext('AKIDEXAMPLE:CANARY-key:CANARY-session'));
  const outgoing = { origin: 'https://example.amazonaws.com', method: 'GET', path: '/', headers: {} };
  await credential.putOn(outgoing);
  const bytes = '43 41 4e 41 52 59 2d 73 65 73 73 69 6f 6e';
  const echo = `AKIDEXAMPLE,CANARY-key,CANARY-session,${bytes},${outgoing.headers.authorization.slice(-64)}`;
  expect(credential.scrubber().text(echo)).toBe(Array(5).fill('[redacted]').join());
});
