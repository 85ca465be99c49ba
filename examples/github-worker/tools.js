import { jsonOf, nextPageOf, url } from 'counterfoil/worker';

/** @import { Sequence, Vendor } from 'counterfoil/worker' */
/** @typedef {{ owner: string, repo: string }} Repository */
/** @typedef {Repository & { branch: string }} Branch */

/** @param {Repository} repository */
const pathOf = ({ owner, repo }) => url`/repos/${owner}/${repo}`;

/**
 * @param {Branch} args
 * @param {Vendor} vendor
 */
export async function getBranch(args, vendor) {
  /** @type {{ object: { sha: string } }} */
  const ref = await vendor.json('GET', pathOf(args) + url`/git/ref/heads/${args.branch.split('/')}`);
  return { branch: args.branch, commit: ref.object.sha };
}

/**
 * GitHub has no one request that commits several files.
 * @type {Sequence<Branch & { message: string, files: { path: string, content: string }[] }>}
 */
export const commitFiles = async (args, vendor) => {
  const { branch, message, files } = args;
  const git = `${pathOf(args)}/git`;
  const { commit: parent } = await getBranch(args, vendor);
  /** @type {{ tree: { sha: string } }} */
  const base = await vendor.json('GET', git + url`/commits/${parent}`);
  /** @type {{ sha: string }} */
  const tree = await vendor.json('POST', `${git}/trees`, {
    base_tree: base.tree.sha,
    tree: files.map(({ path, content }) => ({ path, mode: '100644', type: 'blob', content })),
  });
  /** @type {{ sha: string, html_url: string }} */
  const commit = await vendor.json('POST', `${git}/commits`, { message, tree: tree.sha, parents: [parent] });
  // Never forced: if the branch has moved meanwhile, GitHub refuses, and nobody's work is lost.
  await vendor.json('PATCH', git + url`/refs/heads/${branch.split('/')}`, { sha: commit.sha, force: false });
  return { branch, commit: commit.sha, parent, url: commit.html_url };
};

/** @type {Sequence<Repository>} */
export const listBranches = async (args, vendor) => {
  const branches = [];
  /** @type {string | undefined} */
  let page = `${pathOf(args)}/branches?per_page=100`;
  while (page) {
    const answer = await vendor.send({ method: 'GET', url: page });
    const listed = /** @type {{ name: string, commit: { sha: string } }[]} */ (jsonOf(answer));
    branches.push(...listed.map(({ name, commit }) => ({ branch: name, commit: commit.sha })));
    page = nextPageOf(answer);
  }
  return { branches };
};
