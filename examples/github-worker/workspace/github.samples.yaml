version: 1
samples:
  - tool: getBranch
    arguments: { owner: acme, repo: site, branch: docs/intro }
    steps:
      - request: GET /repos/acme/site/git/ref/heads/docs/intro
        json: { object: { sha: c1 } }
    result: { branch: docs/intro, commit: c1 }
  - tool: listBranches
    arguments: { owner: acme, repo: site }
    steps:
      - headers: { Link: '<https://api.github.com/repositories/7/branches?per_page=100&page=2>; rel="next"' }
        json: [{ name: draft, commit: { sha: c1 } }]
      - request: GET /repositories/7/branches?per_page=100&page=2
        json: [{ name: main, commit: { sha: c0 } }]
    result: { branches: [{ branch: draft, commit: c1 }, { branch: main, commit: c0 }] }
  - tool: commitFiles
    arguments:
      owner: acme
      repo: site
      branch: draft
      message: Add a page
      files: [{ path: page.md, content: Hello }]
    steps:
      - json: { object: { sha: c1 } }
      - json: { tree: { sha: t1 } }
      - { request: POST /repos/acme/site/git/trees, status: 201, json: { sha: t2 } }
      - request: POST /repos/acme/site/git/commits
        status: 201
        json: { sha: c2, html_url: 'https://github.com/acme/site/commit/c2' }
      - { request: PATCH /repos/acme/site/git/refs/heads/draft, json: { object: { sha: c2 } } }
    result: { branch: draft, commit: c2, parent: c1, url: 'https://github.com/acme/site/commit/c2' }
