import { NotReady } from '#libs/contracts';
import type { Info } from './connector.js';
import { errorOf } from './errors.js';
import type { RedisLink } from './link.js';

/** A way in which one master can lose what it has acknowledged, or cannot do its work. */
export interface RedisFinding {
  /** The master's address. */
  node: string;
  setting: string;
  /** `unchecked` where Redis would not say. */
  kind: 'unsafe' | 'unchecked';
  /** Whole sentences: what follows, and what to change. */
  message: string;
}

type Finding = Omit<RedisFinding, 'node'>;

const RISK = 'a call can run twice or lack a receipt';
const REPLICAS = 'COUNTERFOIL_REDIS_REPLICAS';
const ASKED = ['appendfsync', 'no-appendfsync-on-rewrite'];

const unsafe = (setting: string, message: string): Finding => ({ setting, kind: 'unsafe', message });
const unchecked = (setting: string, message: string): Finding => ({ setting, kind: 'unchecked', message });

/** Asks every master for the settings that lose data. Throws `NotReady` if one does not answer. */
export async function inspectRedis(link: RedisLink): Promise<RedisFinding[]> {
  const found = await link.onMasters(async (redis, node) => {
    const [info, config, waited] = await Promise.all([
      redis.info().then(infoOf, unlessRefused),
      redis.config('GET', ...ASKED).then(configOf, unlessRefused),
      redis.wait(0, 1).catch(unlessRefused),
    ]);
    const findings = info
      ? [
          ...ofPersistence(info, config),
          ...ofEviction(info),
          ...ofReplicas(info, link.replicas, waited !== undefined),
        ]
      : [
          unchecked(
            'INFO',
            'Redis refuses INFO, so its settings, its replicas and a failover go unseen. Allow it.',
          ),
        ];
    return findings.map((finding) => ({ node, ...finding }));
  });
  return found.flat().sort((a, b) => a.node.localeCompare(b.node));
}

function unlessRefused(error: unknown): undefined {
  if (errorOf(error) instanceof NotReady) throw error;
  return undefined;
}

function infoOf(text: string): Info {
  return Object.fromEntries(
    [...text.matchAll(/^(\w+):(.*)$/gm)].map(([, name = '', value]) => [name, value]),
  );
}

function configOf(reply: unknown): Info {
  const flat = Array.isArray(reply) ? reply : Object.entries(reply as object).flat();
  return Object.fromEntries(
    ASKED.map((name) => [name, flat.includes(name) ? String(flat[flat.indexOf(name) + 1]) : undefined]),
  );
}

function ofPersistence(info: Info, config: Info = {}): Finding[] {
  if (info.aof_enabled === '0')
    return [unsafe('appendonly', `appendonly is no: after a restart ${RISK}. Set it to yes.`)];
  const { appendfsync } = config;
  if (appendfsync === undefined) {
    const message =
      'Redis does not show appendfsync, as is usual for a managed one. Check that it is always.';
    return [unchecked('appendfsync', message)];
  }
  if (appendfsync !== 'always') {
    const message = `appendfsync is ${appendfsync}: after a crash of the machine ${RISK}. Set it to always.`;
    return [unsafe('appendfsync', message)];
  }
  const setting = 'no-appendfsync-on-rewrite';
  return config[setting] === 'yes'
    ? [unsafe(setting, `${setting} is yes: after a crash during a rewrite ${RISK}. Set it to no.`)]
    : [];
}

function ofEviction({ maxmemory_policy: policy = 'noeviction' }: Info): Finding[] {
  const message = `maxmemory-policy is ${policy}: a full Redis drops claims, totals and calls. Set it to noeviction.`;
  return policy === 'noeviction' ? [] : [unsafe('maxmemory-policy', message)];
}

function ofReplicas(info: Info, required: number | undefined, canWait: boolean): Finding[] {
  const online = Object.entries(info).filter(
    ([name, value]) => /^slave\d+$/.test(name) && value?.includes('state=online'),
  ).length;
  if (!canWait && (required ?? online) > 0)
    return [unsafe('WAIT', `Redis refuses WAIT, so no call is sent. Allow it, or set ${REPLICAS} to 0.`)];
  const has = `It has ${online} ${online === 1 ? 'replica' : 'replicas'} online`;
  if (required && online < required)
    return [unsafe(REPLICAS, `${has}, and ${REPLICAS} is ${required}: no call is sent until that many are.`)];
  if (required || online === 0) return [];
  const waits = required === 0 ? 'no call waits for one' : 'calls wait for one only while it stays online';
  return [unsafe(REPLICAS, `${has}, but ${waits}: after a failover ${RISK}. Set ${REPLICAS} to ${online}.`)];
}
