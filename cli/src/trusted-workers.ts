import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { messageOf, RESPONSE_BYTES_MAX } from '#libs/contracts';
import {
  Breach,
  checkWorker,
  generateSigningKey,
  NOT_A_SIGNING_KEY,
  type Post,
  publicKeyOf,
  signingKeyOf,
} from '#libs/trusted-worker';
import { BOUNDS } from '#libs/trusted-worker-sdk';
import { compileWorkspace, readText, SPEC_BYTES_MAX, workerSamplesOf } from '#libs/workspace';
import { EXIT, Failure } from './exit.js';
import { readFolder } from './folder.js';
import { counted, harmless, note, print, printJson } from './output.js';
import { reportInvalid } from './report.js';

export interface CheckOptions {
  url?: string;
  samples?: string;
  json?: boolean;
}

export function makeKey(json?: boolean): void {
  const signingKey = generateSigningKey();
  const key = signingKeyOf(signingKey);
  assert(key, 'a new signing key cannot be read');
  const publicKey = publicKeyOf(key);
  if (json) return printJson({ signingKey, publicKey });
  print(`signing key  ${signingKey}\npublic key   ${publicKey}`);
  note('Set the secret that "signing_key" names to the first. Give the worker only the second.');
}

export async function check(folder: string, name: string, options: CheckOptions): Promise<void> {
  const { workspace: compiled, ...report } = compileWorkspace(await readFolder(folder));
  if (!compiled) {
    reportInvalid(report, options.json);
    return;
  }
  const connection = compiled.connections.find((each) => each.name === name);
  const { trustedWorker } = connection ?? {};
  if (!connection || !trustedWorker)
    throw new Failure(`${folder} has no connection ${name} with "target: worker".`);
  const key = signingKeyOf(process.env[trustedWorker.signingKey] ?? '');
  if (!key)
    throw new Failure(`The variable ${trustedWorker.signingKey} is not set, or ${NOT_A_SIGNING_KEY}.`);
  const { url = trustedWorker.url, samples: file = join(folder, `${name}.samples.yaml`) } = options;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Failure('--url must be an http:// or https:// URL.');

  const source = await readText(file, SPEC_BYTES_MAX);
  if ('fault' in source) throw new Failure(`Cannot read the samples in ${file}: ${source.fault}.`);
  const tools = compiled.tools.filter((tool) => tool.connection === name);
  const { samples, problems } = workerSamplesOf(file, source.text, tools);
  const [first, ...rest] = samples;
  if (!first || problems.length > 0) {
    reportInvalid({ problems, warnings: [] }, options.json);
    return;
  }

  const subject = { workspace: compiled.workspace, connection: { ...connection, trustedWorker }, tools, key };
  const checks = await checkWorker({ ...subject, post: postTo(url) }, [first, ...rest]);
  const failed = checks.filter(({ fault }) => fault !== undefined).length;
  if (failed > 0) process.exitCode = EXIT.invalid;
  if (options.json) {
    printJson({ ok: failed === 0, checks });
    return;
  }
  for (const { name, fault } of checks)
    print(harmless(fault === undefined ? `ok    ${name}` : `FAIL  ${name}: ${fault}`));
  print(`${counted(checks.length, 'check')}, ${failed} failed.`);
}

function postTo(url: string): Post {
  const dispatcher = new Agent({ maxResponseSize: RESPONSE_BYTES_MAX });
  let isReached = false;
  return async (body, token) => {
    const headers = {
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const signal = AbortSignal.timeout(BOUNDS.replyMs);
    try {
      const response = await request(url, { method: 'POST', headers, body, signal, dispatcher });
      isReached = true;
      return { status: response.statusCode, text: await response.body.text() };
    } catch (error) {
      if (signal.aborted) throw new Breach(`took longer than ${BOUNDS.replyMs} ms`);
      if (isReached) throw new Breach(`gave no whole reply: ${messageOf(error)}`);
      throw new Failure(`Cannot reach the worker: ${messageOf(error)}`);
    }
  };
}
