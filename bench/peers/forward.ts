import { Pool } from 'undici';
import { VENDOR_TOKEN } from '../workload.js';

const pool = new Pool(process.argv[2] ?? '');

/** What both baseline proxies do with a call: add the token and pass it on. */
export async function forward(body: unknown): Promise<string> {
  const headers = { authorization: `Bearer ${VENDOR_TOKEN}`, 'content-type': 'application/json' };
  return (
    await pool.request({ method: 'POST', path: '/orders', headers, body: JSON.stringify(body) })
  ).body.text();
}
