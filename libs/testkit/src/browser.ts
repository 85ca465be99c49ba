import assert from 'node:assert/strict';

const STEPS_MAX = 20;

export interface Page {
  url: URL;
  status: number;
  text: string;
}

/**
 * Follows redirects and submits forms, keeping cookies, until it comes to a page with no form.
 * It stops short of an address that begins with `stopAt`.
 */
export async function browse(
  start: string | URL,
  cookies: Map<string, string>,
  stopAt?: string,
): Promise<Page> {
  let url = new URL(start);
  let body: URLSearchParams | undefined;
  for (let steps = 0; steps < STEPS_MAX; steps++) {
    if (stopAt !== undefined && url.href.startsWith(stopAt)) return { url, status: 0, text: '' };
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      body,
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [, name = '', value = ''] = /^([^=]+)=([^;]*)/.exec(cookie) ?? [];
      cookies.set(name, value);
    }
    const text = await response.text();
    const action = response.ok ? /<form[^>]* action="([^"]+)"/.exec(text)?.[1] : undefined;
    const next = response.headers.get('location') ?? action;
    if (next === undefined) return { url, status: response.status, text };
    url = new URL(next, url);
    const fields = [...text.matchAll(/<input type="hidden" name="([^"]+)" value="([^"]*)"/g)];
    body = action
      ? new URLSearchParams(fields.map(([, name = '', value = '']): [string, string] => [name, value]))
      : undefined;
  }
  assert.fail(`the pages from ${String(start)} lead nowhere`);
}
