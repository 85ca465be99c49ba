import { rm } from 'node:fs/promises';
import { eventually, Gateway, MockProvider, scratchFolder, startRemote, Vendor } from '#libs/testkit';
import { EFFECT_SECRETS, effectFiles, losingAnswer, RefundDesk } from './effects.js';
import { ask } from './models.js';

export const SERVICES = ['edge', 'policy', 'dispatch', 'receipts', 'meter', 'control'];

/** A gateway with every feature that has a metric of its own. */
export class MeasuredGateway {
  vendor;
  provider;
  wiki;
  desk;
  gateway;
  key;
  private witness;

  async start(env = {}) {
    this.vendor = await Vendor.start();
    this.provider = await MockProvider.start();
    this.wiki = await startRemote({ tools: [{ name: 'peek' }] });
    this.witness = await scratchFolder();
    this.desk = new RefundDesk(this.vendor);
    const files = effectFiles(this.vendor.url);
    files['workspace.yaml'] = files['workspace.yaml']
      .replace('plain: { destructive: true }', 'plain: { destructive: true, price_usd: 0.005 }')
      .replace(
        /^agents:[^]*/m,
        `  wiki:
    target: mcp_remote
    url: ${this.wiki.url}
    allow_private: true
    drift_check: 1s
    tools: { peek: { read_only: true } }
providers:
  openai: { dialect: openai, base_url: "${this.provider.baseUrl('openai')}", auth: { secret: SHOP_TOKEN }, allow_private: true }
  keyless: { dialect: openai, base_url: "${this.provider.baseUrl('openai')}", auth: { secret: UNSET_KEY }, allow_private: true }
models:
  - { match: gpt-keyless, provider: keyless, price: { input: 1 } }
  - { match: gpt-rescued, provider: keyless, fallbacks: [gpt-4o], price: { input: 1 } }
  - { match: "gpt-*", provider: openai, price: { input: 2.50, output: 10 } }
agents:
  support: { tools: ["*"], models: ["gpt-*"] }
`,
      );
    this.gateway = await Gateway.start({
      files,
      // A move to a second thread would reset the counts.
      env: { ...EFFECT_SECRETS, COUNTERFOIL_WITNESS: this.witness, COUNTERFOIL_UP_THREADS: '1', ...env },
    });
    ({ key: this.key } = await this.gateway.createKey('support'));
    await eventually(async () =>
      expect(await this.scrape('dispatch')).toMatch(/^counterfoil_drifted_tools/m),
    );
  }

  async stop() {
    await this.gateway?.stop();
    await Promise.all([this.vendor?.stop(), this.provider?.stop(), this.wiki?.stop()]);
    await rm(this.witness, { recursive: true });
  }

  urlOf(service) {
    return new RegExp(`"service":"${service}".*"url":"(.*?)","msg":"started"`).exec(this.gateway.logs)[1];
  }

  async scrape(service) {
    return (await fetch(`${this.urlOf(service)}/metrics`)).text();
  }

  /** The value of each of the gateway's own series, by its name and labels as they are scraped. */
  async values() {
    const text = (await Promise.all(SERVICES.map((service) => this.scrape(service)))).join('\n');
    const samples = [...text.matchAll(/^(counterfoil_.*) (\S+)$/gm)];
    return Object.fromEntries(samples.map(([, series, value]) => [series, Number(value)]));
  }

  /** A refund that is verified, one contradicted, a priced one of unknown outcome, a denial, and a model call. */
  async makeCalls() {
    const { gateway, key, desk } = this;
    await gateway.call(key, 'shop.readBack', desk.order());
    await gateway.call(key, 'shop.readBack', desk.order({ status: 'failed' }));
    await gateway.call(key, 'shop.plain', desk.order({ write: losingAnswer() }));
    await gateway.call(key, 'shop.absent');
    await gateway.edge(key, 'POST', '/v1/chat/completions', ask('gpt-4o'));
    await gateway.admin('GET', '/receipts');
  }
}
