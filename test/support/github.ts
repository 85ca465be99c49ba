import { createHash } from 'node:crypto';

export const GITHUB_TOKEN = 'CANARY-github-41d7c09e5b';

/** The Git database endpoints of one repository, acme/site, with the shapes and statuses of GitHub's own document. */
export class MockGitHub {
  objects = new Map();
  branches = new Map<string, string>();
  /** Runs before each request is answered. */
  before;

  constructor(private readonly vendor) {
    const root = this.store({
      tree: this.store({ files: { 'README.md': 'Site' } }),
      parents: [],
      message: 'Start',
    });
    for (const name of ['main', 'docs/intro']) this.branches.set(name, root);
    vendor.respond = (request, response) => {
      this.before?.(request);
      const [status, body, headers] = this.answer(request);
      const id = { 'x-github-request-id': `GH:${vendor.seen.length}` };
      response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...id, ...headers });
      response.end(JSON.stringify(body));
    };
  }

  store(object): string {
    const sha = createHash('sha1').update(JSON.stringify(object)).digest('hex');
    this.objects.set(sha, object);
    return sha;
  }

  filesOn(branch: string) {
    return this.objects.get(this.objects.get(this.branches.get(branch)).tree).files;
  }

  private answer({ method, url, headers, body }) {
    if (headers.authorization !== `Bearer ${GITHUB_TOKEN}`) return [401, { message: 'Bad credentials' }];
    const { pathname, searchParams } = new URL(url, this.vendor.url);
    const route = `${method} ${decodeURIComponent(pathname).replace(/^\/(repos\/acme\/site|repositories\/7)\//, '')}`;
    const given = body && JSON.parse(body);
    const after = (start: string) => (route.startsWith(start) ? route.slice(start.length) : undefined);
    if (route === 'GET branches') return this.page(searchParams);
    if (route === 'POST git/trees') return this.createTree(given);
    if (route === 'POST git/commits') {
      const { message, tree, parents = [] } = given;
      const isWhole =
        message && this.objects.get(tree)?.files && parents.every((sha) => this.objects.get(sha)?.tree);
      return isWhole
        ? [201, this.commit(this.store({ tree, parents, message }))]
        : [422, { message: 'Invalid request.' }];
    }
    if (this.objects.get(after('GET git/commits/'))?.tree)
      return [200, this.commit(after('GET git/commits/'))];
    if (this.branches.has(after('GET git/ref/heads/'))) return [200, this.ref(after('GET git/ref/heads/'))];
    const moved = after('PATCH git/refs/heads/');
    if (moved === undefined) return [404, { message: 'Not Found' }];
    if (!this.branches.has(moved)) return [422, { message: 'Reference does not exist' }];
    if (!given.force && !this.descends(given.sha, this.branches.get(moved)))
      return [422, { message: 'Update is not a fast forward' }];
    this.branches.set(moved, given.sha);
    return [200, this.ref(moved)];
  }

  private createTree({ base_tree, tree }) {
    if (!tree?.every(({ path, mode, type }) => path && mode === '100644' && type === 'blob'))
      return [422, { message: 'Invalid tree info' }];
    const added = Object.fromEntries(tree.map(({ path, content }) => [path, content]));
    const files = { ...this.objects.get(base_tree)?.files, ...added };
    const sha = this.store({ files });
    const entries = Object.keys(files).map((path) => ({ path, mode: '100644', type: 'blob' }));
    return [201, { sha, tree: entries, truncated: false }];
  }

  private page(query) {
    const [size, page] = [Math.min(Number(query.get('per_page') ?? 30), 100), Number(query.get('page') ?? 1)];
    const all = [...this.branches].map(([name, sha]) => ({ name, commit: { sha }, protected: false }));
    const last = Math.ceil(all.length / size);
    const links = Object.entries({
      ...(page > 1 && { prev: page - 1 }),
      ...(page < last && { next: page + 1, last }),
    });
    const link = links
      .map(
        ([rel, to]) =>
          `<${this.vendor.url}/repositories/7/branches?per_page=${size}&page=${to}>; rel="${rel}"`,
      )
      .join(', ');
    return [200, all.slice((page - 1) * size, page * size), link && { link }];
  }

  private descends(sha: string, from: string): boolean {
    return (
      sha === from || (this.objects.get(sha)?.parents ?? []).some((parent) => this.descends(parent, from))
    );
  }

  private commit(sha: string) {
    const { tree, parents, message } = this.objects.get(sha);
    const html_url = `https://github.com/acme/site/commit/${sha}`;
    return {
      sha,
      html_url,
      message,
      tree: { sha: tree },
      parents: parents.map((parent) => ({ sha: parent })),
    };
  }

  private ref(name: string) {
    return { ref: `refs/heads/${name}`, object: { type: 'commit', sha: this.branches.get(name) } };
  }
}
