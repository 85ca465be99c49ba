import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from '#libs/testkit';
import { Program, quietPort } from './tools.js';

/** A real kube-apiserver and etcd, on loopback. With no controller and no node, nothing that it stores ever runs. */
export class ApiServer {
  folder = '';
  private readonly programs: Program[] = [];

  async start(): Promise<void> {
    const folder = (this.folder = await scratchFolder());
    const [client, peer, port] = [
      `http://127.0.0.1:${await quietPort()}`,
      `http://127.0.0.1:${await quietPort()}`,
      await quietPort(),
    ];
    const token = randomUUID();
    const cluster = {
      server: `https://127.0.0.1:${port}`,
      'certificate-authority': join(folder, 'apiserver.crt'),
    };
    await writeFiles(folder, {
      'accounts.key': generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
        type: 'pkcs1',
        format: 'pem',
      }),
      'tokens.csv': `${token},test,test,system:masters\n`,
      kubeconfig: JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [{ name: 'test', cluster }],
        users: [{ name: 'test', user: { token } }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        'current-context': 'test',
      }),
    });
    const etcd = this.run('etcd', {
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': client,
      'advertise-client-urls': client,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    await etcd.until(async () => (await (await fetch(`${client}/health`)).json()).health === 'true');
    const server = this.run('kube-apiserver', {
      'etcd-servers': client,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': folder,
      'token-auth-file': join(folder, 'tokens.csv'),
      'authorization-mode': 'AlwaysAllow',
      // So that it is Pod Security that refuses such a pod.
      'allow-privileged': true,
      'service-account-issuer': cluster.server,
      'service-account-key-file': join(folder, 'accounts.key'),
      'service-account-signing-key-file': join(folder, 'accounts.key'),
      'service-cluster-ip-range': '10.96.0.0/16',
    });
    await server.until(async () => (await this.kubectl(['get', '--raw', '/readyz']).ended).code === 0);
  }

  kubectl(args: string[], items?: object[]): Program {
    return new Program(
      ['kubectl', '--kubeconfig', join(this.folder, 'kubeconfig'), ...args, ...(items ? ['-f', '-'] : [])],
      {
        env: { HOME: this.folder },
        input: items && JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
      },
    );
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.stop()));
    if (this.folder) await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private run(name: string, flags: object): Program {
    const program = new Program([
      name,
      ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    ]);
    this.programs.push(program);
    return program;
  }
}
